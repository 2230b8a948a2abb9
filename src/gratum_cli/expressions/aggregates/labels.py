"""Values that become field names, as in a tree or a pivot table."""

from typing import Any

from gratum_cli.engine import Column, column_keys
from gratum_cli.errors import Failure
from gratum_cli.values import show, to_text


def labels(field: str, values: list[Any]) -> list[str]:
    """A name for each value: the text of the first one with its key."""
    keys = column_keys(Column(values))
    firsts = dict(zip(reversed(keys), reversed(values)))
    owners: dict[str, Any] = {}
    for key, value in firsts.items():
        if (owner := owners.setdefault(to_text(value), key)) != key:
            raise Failure(
                f"{field} has both {show(value)} and {show(firsts[owner])}, which would make one field name. "
                "Put as-text before this step to merge them."
            )
    return list(map(dict(zip(firsts, owners)).__getitem__, keys))
