"""Words for true and false."""

from gratum_cli.values.spellings import Unconvertible

_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "t", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "f", "off", "0"), False),
}


def read_boolean(text: str) -> bool:
    meaning = _WORDS.get(text.strip().lower())
    if meaning is None:
        raise Unconvertible("is none of true/false, yes/no, y/n, t/f, on/off and 1/0")
    return meaning
