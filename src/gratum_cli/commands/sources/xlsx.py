from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.commands.options.workbooks import HOLDS, Sheets
from gratum_cli.engine import Step


@command(
    example="gratum csv orders.csv | gratum save orders.xlsx && gratum xlsx orders.xlsx",
    holds=HOLDS,
    known_as=["excel", "xlsm", "xlsb", "ods", "in2csv"],
)
def xlsx(files: Files, sheets: Sheets) -> Step:
    """Read workbooks: xlsx, xlsm, xlsb or ods."""
    return sheets.source(files)
