from gratum_cli.commands import command
from gratum_cli.commands.options.files import Files
from gratum_cli.engine import Step


@command(
    example="gratum csv orders.csv | gratum save orders.parquet && gratum parquet orders.parquet",
    holds="part of one row group",
)
def parquet(files: Files) -> Step:
    """Read Parquet files."""
    return files.source("parquet")
