"""Which encoding a text that is not UTF-8 has, and whether some of it is UTF-8 after all."""

import codecs
import re

# Each rare encoding among these would win some files that are in a common one.
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_LATIN = ("cp1250", "cp1252", "cp1254", "cp1257", "iso8859-2", "mac-roman", "cp850")
_EAST_ASIAN = ("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs")
# No letter of these is ASCII, so that their words are runs of other bytes.
_OTHER_ALPHABETS = ("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874")
_NO_WORDS = rb"\xa0|\xb5[gmlsS]\b|\xb0[CF]\b|m[\xb2\xb3]"  # the no-break space, µg, °C and m³ in cp1252
_RUN = rb"[\x80-\xff]{2}"
_IN_WORD = rb"[\x80-\xff][@-\xff]|[A-Za-z][\x80-\xff]"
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


def starts_wide(start: bytes) -> bool:
    """Whether a text that starts so is UTF-16 or UTF-32."""
    if b"\0" in start[:4] or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return True
    start = start[:4096]
    if 2 * max(start.count(b"\n\0"), start.count(b"\0\n")) <= start.count(b"\n"):
        return False
    import chardet  # the first letters are not Latin, or else the lines are padded with NUL

    return chardet.detect(start, compat_names=False)["encoding"] in _WIDE


def detect(head: bytes, is_wide: bool) -> str | None:
    """chardet sees only the cells that are not ASCII, since the others drown them out."""
    from chardet import detect_all

    sample = head if is_wide else b"".join(cell + b"," for cell in _CELLS.findall(head) if not cell.isascii())
    spaced = re.sub(_NO_WORDS, b" ", sample)
    if not is_wide and not re.search(_IN_WORD, spaced):  # only signs, as in 5 €, and those tell no language
        return "cp1252"
    narrow = (*_LATIN, *_EAST_ASIAN, *(_OTHER_ALPHABETS if re.search(_RUN, spaced) else ()))
    guesses = detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_WIDE if is_wide else narrow,
        no_match_encoding=None if is_wide else "cp1252",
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
    return next(map(lines.index, filter(re.compile(_MEANT_AS_UTF8).search, valid)), None)
