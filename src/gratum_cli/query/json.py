"""SQL that prints DuckDB's values as JSON, with no value damaged."""

from typing import Any

from gratum_cli.query.decimals import MAX_DIGITS
from gratum_cli.query.types import quoted
from gratum_cli.values import encode


def to_json(value: str, type: Any, trim: bool, depth: int = 0) -> str:
    """SQL for the JSON text of a value of this DuckDB type. `trim` takes padding off decimals."""
    return f"coalesce({_json_or_null(value, type, trim, depth)}, 'null')"


def object_json(members: dict[str, str]) -> str:
    """SQL for an object's JSON text, given SQL for that of each member."""
    openings = ("," * bool(at) + encode(name).decode() + ":" for at, name in enumerate(members))
    parts = [
        part for opening, text in zip(openings, members.values()) for part in (quoted(opening, "'"), text)
    ]
    return f"concat('{{', {', '.join(parts)}, '}}')"


def _json_or_null(value: str, type: Any, trim: bool, depth: int) -> str:
    item, text = f"item{depth}", f"{value}::VARCHAR"
    if str(type) == "JSON":  # a line end can only be white space there
        return f"translate({text}, chr(10) || chr(13), '')"
    match type.id:
        case "list" | "array":
            element = to_json(item, type.children[0][1], trim, depth + 1)
            items = f"list_transform({value}, lambda {item}: {element})"
            return f"'[' || array_to_string({items}, ',') || ']'"
        case "map":
            held = type.children[1][1]
            pair = f"to_json({item}.key::VARCHAR) || ':' || {to_json(f'{item}.value', held, trim, depth + 1)}"
            pairs = f"list_transform(map_entries({value}), lambda {item}: {pair})"
            return f"'{{' || array_to_string({pairs}, ',') || '}}'"
        case "struct" if type.children and all(name for name, _ in type.children):
            members = {
                name: to_json(f"({value}).{quoted(name)}", member, trim, depth)
                for name, member in type.children
            }
            return f"CASE WHEN {value} IS NOT NULL THEN {object_json(members)} END"
        case "decimal":
            return _decimal_json(text, type, trim)
        case "double" | "float":  # JSON has no NaN or infinity
            shortest = rf"regexp_replace({text}, '\.0$', '')"
            return f"CASE WHEN isfinite({value}) THEN {shortest} ELSE to_json({text})::VARCHAR END"
        case "blob":
            value = f"to_base64({value})"
        case "timestamp with time zone":
            value = f"replace(replace({text}, ' ', 'T'), '+00', '+00:00')"
        case name if name.startswith("timestamp"):
            value = f"replace({text}, ' ', 'T')"
    return f"to_json({value})::VARCHAR"


def _decimal_json(text: str, type: Any, trim: bool) -> str:
    (_, precision), (_, scale) = type.children
    if precision == scale:  # DuckDB prints .5 where there is no room for a digit before the point
        text = rf"regexp_replace({text}, '^(-?)\.', '\10.')"
    # A narrower decimal has the places that the query asked for.
    return f"rtrim(rtrim({text}, '0'), '.')" if trim and scale and precision == MAX_DIGITS else text
