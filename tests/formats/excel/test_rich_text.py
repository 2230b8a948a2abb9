from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from support import rows


def test_white_space_between_runs_stays():
    book, bold = Workbook(), InlineFont(b=True)
    book.active.append(["t"])
    for gap in " ", "\n", TextBlock(InlineFont(i=True), "  "), " & ":
        book.active.append([CellRichText(TextBlock(bold, "black"), gap, TextBlock(bold, "tea"))])
    book.save("a.xlsx")
    texts = [row["t"] for row in rows("xlsx", "a.xlsx")]
    assert texts == ["black tea", "black\ntea", "black  tea", "black & tea"]
