"""Which fields a query can see. The others need not be loaded."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from gratum_cli.query.types import quoted
from gratum_cli.values import decode_plain

_PLAIN_SOURCES = ("BASE_TABLE", "JOIN", "SUBQUERY", "EMPTY", "EXPRESSION_LIST")
_SOURCE_KEYS = ("from_table", "left", "right")


class Mentions(NamedTuple):
    text: str | None = None  # the query and its names, or None if it can see columns without naming them

    @classmethod
    def of(cls, sql: str, tables: Collection[str], connection: Any) -> "Mentions":
        literal = quoted(sql, "'")
        tree = decode_plain(connection.execute(f"SELECT json_serialize_sql({literal})").fetchall()[0][0])
        if tree["error"]:  # it is more than a SELECT
            return cls()
        nodes = list(_nodes(tree["statements"]))
        sources = [node[key] for node in nodes for key in _SOURCE_KEYS if _is_source(node.get(key))]
        own = {entry["key"].lower() for node in nodes for entry in node.get("cte_map", {}).get("map", ())}
        own |= {name.lower() for name in tables}
        paths = [node.get("column_names", []) + node.get("using_columns", []) for node in nodes]
        rows = own | {source.get("alias", "").lower() for source in sources}  # as a value, a whole row
        if (
            any(node.get("class") in ("STAR", "POSITIONAL_REFERENCE") for node in nodes)
            or not all(_is_plain(source, own) for source in sources)
            or any(path[-1].lower() in rows for path in paths if path)
            or any(part.lower() in rows for node in nodes if "function_name" in node for part in _path(node))
        ):
            return cls()
        return cls(" ".join([sql, *chain(*paths, *map(_path, nodes))]).lower())  # also without their escapes

    def __contains__(self, field: object) -> bool:
        return self.text is None or _is_named(column_name(str(field)).lower(), self.text)


@lru_cache(maxsize=2**14)
def _is_named(name: str, text: str) -> bool:
    """A column has a number behind its field's name where two fields differ only in case."""
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(_\d+)?(?!\w)", text))


def column_name(field: str) -> str:
    return field.replace("\0", "") or "column"


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        if isinstance(found := waiting.pop(), dict):
            yield found
            waiting += found.values()
        elif isinstance(found, list):
            waiting += found


def _path(node: dict[str, Any]) -> list[str]:
    return list(node.get("qualified_name", {}).get("path", ()))


def _is_source(node: Any) -> bool:
    """`left` and `right` are also the sides of a comparison or a UNION."""
    return isinstance(node, dict) and "class" not in node and not node["type"].endswith("_NODE")


def _is_plain(source: dict[str, Any], tables: Collection[str]) -> bool:
    """Whether its columns are reached by their names alone. A catalog, for one, lists them all."""
    if source["type"] == "BASE_TABLE":
        return source["table_name"].lower() in tables and not source.get("column_name_alias")
    return source["type"] in _PLAIN_SOURCES and source.get("ref_type") != "NATURAL"
