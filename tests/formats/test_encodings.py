from pathlib import Path

import pytest
from support import gratum, rows

WESTERN = ["£5 £12", "Peña Núñez", "crème François", "São João", "Søren Ørsted", "Köln Straße", "don’t €12"]
WORDS = [
    *(("cp1252", words) for words in WESTERN),
    ("cp1250", "Łódź Gdańsk Wrocław"),
    ("cp1251", "Иван Москва Ні"),
    ("koi8-r", "Иван Москва"),
    ("cp866", "Иван Москва"),
    ("cp1253", "Αθήνα Νίκος"),
    ("cp1254", "İstanbul Şişli Ağrı"),
    ("cp1255", "ירושלים חיפה"),
    ("cp1256", "القاهرة محمد"),
    ("cp874", "กรุงเทพ สมชาย"),
    ("shift_jis", "山田 東京 さくら"),
    ("gbk", "女 北京 上海 张伟 伟伟伟"),
    ("big5", "台北 高雄 陳大文"),
    ("cp949", "서울 부산"),
    ("utf-16-be", "山田 Köln"),
    ("utf-32", "山田 Köln"),
    ("utf-32-le", "山田 Köln"),
]


@pytest.mark.parametrize("english", [0, 300])
@pytest.mark.parametrize(("encoding", "words"), WORDS)
def test_the_encoding_is_found_and_a_word_is_shown(encoding, words, english):
    lines = ["id,name", *["1,Alice Smith"] * english, *(f"2,{word}" for word in words.split())]
    result = gratum("lines", stdin="\r\n".join([*lines, ""]).encode(encoding))
    assert [row["line"] for row in result.rows] == lines
    assert f'which gives "{words.split()[0]}"' in result.stderr


@pytest.mark.parametrize("command", ["csv", "lines"])
@pytest.mark.parametrize("between", [0, 200_000])
@pytest.mark.parametrize(("word", "other"), [("Köln", "cp1252"), ("é", "cp1252"), ("Москва", "cp1251")])
@pytest.mark.parametrize("order", [1, -1])
def test_mixed_text_stops_at_its_line(command, between, word, other, order):
    first, last = [f"1,{word}\n".encode(encoding) for encoding in ("utf-8", other)[::order]]
    Path("in").write_bytes(b"id,city\n" + first + b"2,Oslo\n" * between + last)
    result = gratum("run", f"{command} in | count")
    assert (result.status, result.stdout) == (1, "")
    assert f"line {between + 3}:" in result.stderr and "--encoding" in result.stderr


def test_a_named_encoding_is_obeyed():
    assert rows("lines", "--encoding", "cp1252", stdin=b"\xe9\n\xc3\xa9\n") == [{"line": "é"}, {"line": "Ã©"}]


@pytest.mark.parametrize("start", [0, 65])
def test_binary_data_is_no_text(start):
    result = gratum("lines", stdin=bytes(range(start, 256)) + bytes(range(256)) * 4)
    assert (result.status, result.stdout) == (1, "") and "does not look like text" in result.stderr


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.parametrize(
    "cell",
    [
        "12,50 €",
        "5\xa0€",
        "£",
        "§ 5",
        "½",
        "…",
        "2 × 3",
        "µg/m³",
        "20 °C",
        "m²",
        "Acme™",
        "5 à 7",
        "Ø 12",
        "R²",
    ],
)
def test_a_western_file_with_only_signs_stays_western(cell, count):
    assert rows("lines", stdin=f"{cell}\n".encode("cp1252") * count) == [{"line": cell}] * count


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "lines", [["имя,город", "Иван,Москва"], ["名前\t都市", "太郎\t東京"], ["Όνομα", "Νίκος"]]
)
def test_utf16_with_no_bom_may_start_in_any_script(lines, encoding):
    result = gratum("lines", stdin="\r\n".join([*lines, ""]).encode(encoding))
    assert [row["line"] for row in result.rows] == lines and encoding in result.stderr


@pytest.mark.parametrize("count", [1, 3, 300])
@pytest.mark.parametrize("line", ["1,Ann\0", "1,Bo\0\0\0\0", "1,Köln\0,x", "1,Москва\0", "name\0a\0b"])
def test_a_stray_nul_does_not_make_utf16(line, count):
    assert rows("lines", stdin=f"{line}\n".encode() * count) == [{"line": line}] * count
