"""Characters that a terminal would obey, or that reorder the text around them."""

import re

_CONTROL = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def escape_controls(text: str, keep: str = "") -> str:
    """Each as Python spells it, such as `\\x1b`, except those in `keep`."""
    if text.replace(keep, "").isprintable():
        return text
    return re.sub(_CONTROL, lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def defuse(text: str) -> str:
    """GitHub and Azure take `##[` or `##vso[` anywhere in a line of a log for a command."""
    return re.sub(r"##(?=(?:vso)?\[)", "## ", text) if "##" in text else text
