"""For each type of a contract: from a cell to its value, or ValueError.

Equal values come out equal, however they were spelt, and times come out as text that sorts.
"""

import re
from base64 import b64decode
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any

from gratum_cli.quality.fields import Field
from gratum_cli.values import decode, key

_AROUND_NUMBER = re.compile(r"^[^-0-9]*|[^0-9]*$")
_INTEGER = re.compile(r"[+-]?[0-9]+")
_NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?|nan)", re.I)
_DATETIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}.*")
_TIME = re.compile(r"[0-9]{2}:[0-9]{2}:[0-9]{2}.*")
_AMOUNTS = [rf"(?:[0-9]+(?:[.,][0-9]+)?{unit})?" for unit in "YMWDHMS"]
_DURATION = re.compile(rf"[+-]?P(?!$){''.join(_AMOUNTS[:4])}(?:T(?!$){''.join(_AMOUNTS[4:])})?")
STRING_FORMATS = ("email", "uri", "uuid", "hostname", "ipv4", "ipv6")  # as JSON Schema has them


@cache
def _format_test(format: str) -> Callable[[str], bool]:
    import jsonschema_rs

    format = {"email": "idn-email", "uri": "iri"}.get(format, format)  # real addresses have accents
    return jsonschema_rs.validator_for({"format": format}, validate_formats=True).is_valid


def _expect(holds: object) -> None:
    if not holds:
        raise ValueError


def _text(cell: Any, shape: re.Pattern[str] | None = None) -> str:
    _expect(type(cell) is str and (not shape or shape.fullmatch(cell)))
    return str(cell)


def _string(cell: Any, field: Field) -> str:
    text = _text(cell)
    if field.format == "binary":
        b64decode("".join(text.split()), validate=True)
    elif field.format:
        _expect(_format_test(field.format)(text))
    return text


def _digits(cell: Any, field: Field) -> str:
    if type(cell) is not str:
        _expect(type(cell) is int or isinstance(cell, float))
        return str(key(cell))
    text = (cell.strip() if field.bare else _AROUND_NUMBER.sub("", cell)).replace(field.group, "")
    _expect(field.decimal == "." or "." not in text)
    return text.replace(field.decimal, ".")


def _integer(cell: Any, field: Field) -> int:
    return int(_text(_digits(cell, field), _INTEGER))


def _number(cell: Any, field: Field) -> Any:
    number = Decimal(_text(_digits(cell, field), _NUMBER))
    return decode(str(number).encode()) if number.is_finite() else str(number)


def _boolean(cell: Any, field: Field) -> bool:
    text = str(cell) if type(cell) is int else cell
    _expect(type(cell) is bool or text in field.trues or text in field.falses)
    return cell is True or text in field.trues


def _date(cell: Any, field: Field) -> str:
    return datetime.strptime(_text(cell), field.format or "%Y-%m-%d").date().isoformat()


def _datetime(cell: Any, field: Field) -> str:
    if field.format:
        return _in_utc(datetime.strptime(_text(cell), field.format), field)
    return _in_utc(datetime.fromisoformat(_text(cell, _DATETIME)), field)


def _moment(cell: Any, field: Field) -> str:
    """A date, with or without a time."""
    return _datetime(f"{cell}T00:00:00" if not field.format and len(_text(cell)) == 10 else cell, field)


def _time(cell: Any, field: Field) -> str:
    if field.format:
        clock = datetime.strptime(_text(cell), field.format).timetz()
    else:
        clock = time.fromisoformat(_text(cell, _TIME))
    return _in_utc(datetime.combine(date(2000, 1, 2), clock), field)[11:]


def _in_utc(moment: datetime, field: Field) -> str:
    _expect(field.zoned in (None, bool(moment.tzinfo)))
    return (moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment).isoformat()


def _year(cell: Any, field: Field) -> int:
    return int(_text(f"{cell:04}" if type(cell) is int else cell, re.compile("[0-9]{4}")))


def _yearmonth(cell: Any, field: Field) -> str:
    return datetime.strptime(_text(cell), "%Y-%m").date().isoformat()[:7]


def _nested(kind: type) -> Callable[[Any, Field], Any]:
    def read(cell: Any, field: Field) -> Any:
        value = decode(cell.encode()) if type(cell) is str else cell
        _expect(type(value) is kind)
        return value

    return read


def _geopoint(cell: Any, field: Field) -> list[Any]:
    if field.format == "object":
        point = _nested(dict)(cell, field)
        _expect(point.keys() == {"lon", "lat"})
        parts = [point["lon"], point["lat"]]
    else:
        parts = _nested(list)(cell, field) if field.format or type(cell) is list else _text(cell).split(",")
    lon, lat = (_number(part, field) for part in parts)
    _expect(abs(float(lon)) <= 180 and abs(float(lat)) <= 90)
    return [lon, lat]


READERS: dict[str, Callable[[Any, Field], Any]] = {
    "any": lambda cell, field: cell,
    "string": _string,
    "integer": _integer,
    "number": _number,
    "boolean": _boolean,
    "date": _date,
    "datetime": _datetime,
    "date or time": _moment,
    "time": _time,
    "year": _year,
    "yearmonth": _yearmonth,
    "duration": lambda cell, field: _text(cell, _DURATION),
    "object": _nested(dict),
    "array": _nested(list),
    "geopoint": _geopoint,
}


def value_of(cell: Any, field: Field) -> Any:
    """Raises ValueError or ArithmeticError if it has none."""
    return None if cell is None or cell in field.missing else READERS[field.type](cell, field)
