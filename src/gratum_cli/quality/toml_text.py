"""Values as TOML."""

import re
from typing import Any


def toml(value: Any) -> str:
    """Text, a whole number or a list of them as TOML, with a long list one item a line."""
    if type(value) is str:
        plain = (
            char if char.isprintable() else f"\\U{ord(char):08x}"
            for char in re.sub(r'(["\\])', r"\\\1", value)
        )
        return f'"{"".join(plain)}"'
    if type(value) is not list:
        return str(value)
    items = list(map(toml, value))
    line = f"[{', '.join(items)}]"
    return line if len(line) <= 88 else "[\n" + "".join(f"    {item},\n" for item in items) + "]"


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml(name)
