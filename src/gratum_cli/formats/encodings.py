"""Which encoding a text that is not UTF-8 has, and whether some of it is UTF-8 after all."""

import re

# Each rare encoding among these would win some files that are in a common one.
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_NARROW = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
    *("iso8859-2", "koi8-r", "mac-roman", "cp850", "cp866"),
)
_CELLS = re.compile(rb'[^\t\r\n,;"]+')  # other control codes stay, since they tell chardet of binary data
# Every step loads this module and few need these two, so they are compiled when they are used.
_FOREIGN_WORD = r"[0-9A-Za-z]{0,20}[^\x00-\x7f][^\x00-/:-@\[-`{-\x7f]{0,20}"
# A pair of bytes in another encoding is often valid UTF-8 by chance, but seldom gives one of these.
_MEANT_AS_UTF8 = (
    r"[0-9A-Za-z][\xa0-\u021b]|[\xa0-\u021b][0-9A-Za-z]"  # in a Latin word
    r"|(?<![^\x00-\x7f])[\xa0-\xff](?![^\x00-\x7f])"  # a Western letter or sign on its own
    r"|[\u03b1-\u03c9]{3}|[\u0391-\u03a9]{3}|[\u0410-\u044f]{3}"  # a word in Greek or Cyrillic
    r"|[\u05d0-\u05ea]{3}|[\u0621-\u064a]{3}"  # in Hebrew or Arabic
    r"|[\u0800-\ufffc\U00010000-\U0001faff]"  # three bytes or four
)


def detect(head: bytes, is_wide: bool) -> str | None:
    """chardet sees only the cells that are not ASCII, since the others drown them out."""
    from chardet import detect_all

    sample = head if is_wide else b"".join(cell + b"," for cell in _CELLS.findall(head) if not cell.isascii())
    guesses = detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_WIDE if is_wide else _NARROW,
        no_match_encoding=None,
        empty_input_encoding=None,
    )
    # On a few Western words the guesses are close, and the commonest encoding must not lose by chance.
    close = guesses[0]["confidence"] / 2 - 0.002
    western = any(guess["encoding"] == "cp1252" and guess["confidence"] >= close for guess in guesses)
    return "cp1252" if western else guesses[0]["encoding"]


def telling_word(text: str) -> str | None:
    """One by which a person sees whether the text was decoded right."""
    found = re.search(_FOREIGN_WORD, text)
    return found[0] if found else None


def first_utf8_line(block: bytes) -> int | None:
    """The index of a line that was written as UTF-8, and is not just ASCII."""
    lines = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode(errors="replace").split("\n")
    valid = [line for line in lines if not line.isascii() and "\ufffd" not in line]
    return next(map(lines.index, filter(_MEANT_AS_UTF8.search, valid)), None)
