from gratum_cli.commands import command
from gratum_cli.editing.names import listing_names
from gratum_cli.engine import Step


@command(
    example="gratum csv orders.csv | gratum headers", holds="the names", known_as=["keys", "names", "fields"]
)
def headers() -> Step:
    """Give a row for each field, with its name in field.

    It lists every top-level field that any row has, in first-seen order. For nested ones, flatten first.
    """
    return listing_names()
