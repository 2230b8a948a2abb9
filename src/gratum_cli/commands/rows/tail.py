from functools import partial

from gratum_cli.commands import command
from gratum_cli.commands.options.count import Count
from gratum_cli.engine import Gather, Step
from gratum_cli.engine.passing import keeps
from gratum_cli.engine.picking import last_rows


@command(example="gratum csv orders.csv | gratum tail 3", holds="the last N rows", known_as=["last"])
def tail(count: Count) -> Step:
    """Keep the last N rows.

    The others are rejected as IGNORE_ROW.
    """
    return Gather(partial(last_rows, count.rows() or 0), types=keeps)
