from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.commands.options.workbooks import HOLDS, Sheets
from gratum_cli.engine import Step


@command(
    example="gratum csv orders.csv | gratum save orders.xlsx && gratum xls orders.xlsx --list-sheets",
    holds=HOLDS,
)
def xls(files: Files, sheets: Sheets) -> Step:
    """Read Excel 97-2003 workbooks, and all that xlsx reads."""
    return sheets.source(files)
