import random
from pathlib import Path

import pytest
from support import gratum, rows, shell

from gratum_cli.formats.columns import arrow, reader

PS = "USER       PID %CPU %MEM    VSZ   RSS TTY      STAT START   TIME COMMAND\n"
PS_NAMES = "USER|PID|%CPU|%MEM|VSZ|RSS|TTY|STAT|START|TIME|COMMAND"
OUTPUTS = {
    "ps with a value that pushes its row aside": (
        PS + "ana      41327 12.5  3.1 34185742 312456 pts/0 Sl   Jan03 112:02 chrome --type=x\n"
        "root         2  0.0  0.0      0     0 ?        S    11:03   0:00 [kthreadd]\n",
        [PS_NAMES, "ana|41327|12.5|3.1|34185742|312456|pts/0|Sl|Jan03|112:02|chrome --type=x", "root|2|0.0|0.0|0|0|?|S|11:03|0:00|[kthreadd]"],
    ),
    "ps with only such rows": (
        PS + "ana      41327 12.5  3.1 1185742300 312456 ?   Sl   Jan03 112:02 chrome  -a\n",
        [PS_NAMES, "ana|41327|12.5|3.1|1185742300|312456|?|Sl|Jan03|112:02|chrome  -a"],
    ),
    "a phrase that is flush right": (
        "  PID                  STARTED USER     COMMAND\n    1 Mon Jan  4 11:03:53 2027 root     init\n",
        ["PID|STARTED|USER|COMMAND", "1|Mon Jan  4 11:03:53 2027|root|init"],
    ),
    "df": (
        "Filesystem      Size  Used Avail Use% Mounted on\n/dev/vda        252G   30G   72G  30% /\n",
        ["Filesystem|Size|Used|Avail|Use%|Mounted on", "/dev/vda|252G|30G|72G|30%|/"],
    ),
    "df with a space in its only mount point": (
        "Filesystem      Size Use% Mounted on\n/dev/vda        252G  30% /media/My Disk\n",
        ["Filesystem|Size|Use%|Mounted on", "/dev/vda|252G|30%|/media/My Disk"],
    ),
    "docker, with a column that is empty throughout": (
        "CONTAINER ID   IMAGE     CREATED       PORTS     NAMES\n4c01db0b339c   alpine…   2 hours ago             web\n",
        ["CONTAINER ID|IMAGE|CREATED|PORTS|NAMES", "4c01db0b339c|alpine…|2 hours ago||web"],
    ),
    "as many words as names, by chance": (
        "CONTAINER ID   STATUS\n4c01db0b339c   Up 2h\n",
        ["CONTAINER ID|STATUS", "4c01db0b339c|Up 2h"],
    ),
    "kubectl, which realigns as it watches": (
        "NAME    RESTARTS     LAST SEEN\nweb-1   3 (2h ago)   5m\ndb-0                 1h\nweb-2   0            7m\na-much-longer-name   1 (3s ago)   2s\n",
        ["NAME|RESTARTS|LAST SEEN", "web-1|3 (2h ago)|5m", "db-0||1h", "web-2|0|7m", "a-much-longer-name|1 (3s ago)|2s"],
    ),
    "a space under the space in a name": (
        "LAST SEEN           TYPE\n4m2s (x3 over 5m)   Warning\n5m                  Normal\n",
        ["LAST SEEN|TYPE", "4m2s (x3 over 5m)|Warning", "5m|Normal"],
    ),
    "colours": ("\x1b[1mNAME   UP\x1b[0m\n\x1b[32mweb\x1b[m    2 h\n", ["NAME|UP", "web|2 h"]),
    "free": (
        "           total     used    shared\nMem:       24680      452        13\nSwap:          0        0\n",
        ["col1|total|used|shared", "Mem:|24680|452|13", "Swap:|0|0|"],
    ),
    "ss": (
        "State  Recv-Q Send-Q Local Address:Port\nLISTEN 0      128          0.0.0.0:2024\n",
        ["State|Recv-Q|Send-Q|Local Address:Port", "LISTEN|0|128|0.0.0.0:2024"],
    ),
    "a rule under the header, and the header again": (
        "\nPackage Version\n------- -------\nrich    14.0.1\n\nPackage Version\ntyper   0.28.0\n",
        ["Package|Version", "rich|14.0.1", "typer|0.28.0"],
    ),
    "wide characters": ("名前      市    n\n山田太郎  東京  1\nAna Li    Rom   2\n", ["名前|市|n", "山田太郎|東京|1", "Ana Li|Rom|2"]),
    "not lined up": ("id name\n100 Ana Li\n2 Bo\n", ["id|name", "100|Ana Li", "2|Bo"]),
    "tabs": ("NAME \tAPP VERSION\tN\nweb  \t           \t1\n", ["NAME|APP VERSION|N", "web||1"]),
    "ls -l": (
        "total 12K\nlrwxrwxrwx  1 root root    7 May 20  2025 bin -> usr/bin\n-rw-r--r--+ 1 ana  staff 4.0K 2027-01-04 09:58 a  b -> c\n",
        ["mode|links|owner|group|size|modified|name|target", "lrwxrwxrwx|1|root|root|7|May 20  2025|bin|usr/bin", "-rw-r--r--+|1|ana|staff|4.0K|2027-01-04 09:58|a  b -> c|"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("program", OUTPUTS)
def test_the_output_of_a_program(program, end):
    text, (names, *lines) = OUTPUTS[program]
    found = rows("columns", "--text", stdin=text.replace("\n", end).encode())
    assert found == [dict(zip(names.split("|"), line.split("|"), strict=True)) for line in lines]


def test_real_programs():
    Path("a b.txt").write_text("12345")
    [file] = shell("ls -l | gratum columns").rows
    assert (file["name"], file["size"]) == ("a b.txt", 5)
    [disk] = shell("LC_ALL=C df -Pk / | gratum columns").rows
    assert (disk["Mounted on"], type(disk["Used"])) == ("/", int)


def test_values_are_typed_by_column():
    result = gratum("columns", stdin="zip    n     v\n01067  1.50  1\n10115  NA    x\n")
    assert result.stdout == '{"zip":"01067","n":1.50,"v":"1"}\n{"zip":"10115","n":null,"v":"x"}\n'


def test_without_a_header_each_line_has_its_own_words():
    text = "a \t1 x\u00a0y\n\n bb 22\n"
    assert rows("columns", "--no-header", stdin=text) == [
        {"col1": "a", "col2": 1, "col3": "x\u00a0y"},
        {"col1": "bb", "col2": 22},
    ]
    assert rows("columns", "--columns", "k,v", "--skip", 1, "--line-field", "n", stdin="x\na b  c\n") == [
        {"k": "a", "v": "b  c", "n": 2}
    ]


def test_fixed_widths_lose_no_text():
    text = "00042Zoë   1250\n00043Bo    1250x\n"
    result = gratum("columns", "--widths", "id=5,name=6,cents=4", stdin=text)
    assert (result.status, result.rows) == (1, [{"id": "00042", "name": "Zoë", "cents": 1250}])
    assert "line 2" in result.stderr
    assert [row["rest"] for row in rows("columns", "--widths", "id=11,rest=*", stdin=text)] == [
        "1250",
        "1250x",
    ]


@pytest.mark.parametrize("widths", ["5", "a=0", "a=*,b=1", "a=x"])
def test_wrong_widths(widths):
    assert gratum("columns", "--widths", widths).status == 2


def test_a_line_that_does_not_fit_is_a_fault():
    result = gratum("columns", stdin="A    B    C\n1    2    3\n4    5    6\nconnection_lost\n")
    assert (result.status, len(result.rows)) == (1, 2)
    assert "line 4" in result.stderr


@pytest.mark.parametrize("options", [[], ["--columns", "a,b"], ["--widths", "a=8,b=*"], ["--no-header"]])
def test_arrow_cuts_as_python_does(options, monkeypatch):
    chance = random.Random(1)
    cells = ["a b", "é x", "1 2"] if options else ["a b", "é", "", "12"]
    lines = [
        f"{n:<7} {chance.choice(cells):<9} {chance.random():>8.2f} {chance.choice(cells)}"
        for n in range(9000)
    ]
    Path("in").write_text("\r\n".join(["id      the name     share the rest", *lines]), encoding="utf-8")
    words = ("columns", "in", "--line-field", "line", *options, *["--skip", 1] * bool(options))
    cut, made = arrow.cut_block, []
    monkeypatch.setattr(arrow, "cut_block", lambda *given: made.append(cut(*given)) or made[-1])
    fast = gratum(*words).stdout
    assert any(made)
    monkeypatch.setattr(reader, "_BULK_BYTES", 2**30)
    assert fast.splitlines() == gratum(*words).stdout.splitlines()
    assert fast.count("\n") == 9000


def test_a_live_table_that_realigns_for_a_phrase():
    text = "NAME   RESTARTS   AGE\nweb    0          5m\nweb-long-1   1 (3s ago)   6m\n"
    found = rows("columns", "--text", "--infer-rows", 1, stdin=text)
    assert found[1] == {"NAME": "web-long-1", "RESTARTS": "1 (3s ago)", "AGE": "6m"}


def test_a_listing_of_several_folders_is_no_table():
    result = shell("mkdir a b; touch a/x b/y; ls -l a b | gratum columns")
    assert (result.status, "one folder" in result.stderr) == (1, True)


@pytest.mark.parametrize(("spaces", "padding"), [(" ", "\xa0"), ("  ", "\xa0 ")])
def test_a_table_may_be_padded_with_no_break_spaces(spaces, padding):
    table = "NAME   AGE  CITY\nAnn    31   New York\nBo     4    Oslo\n"
    assert rows("columns", stdin=table.replace(spaces, padding)) == [
        {"NAME": "Ann", "AGE": 31, "CITY": "New York"},
        {"NAME": "Bo", "AGE": 4, "CITY": "Oslo"},
    ]


def test_a_no_break_space_in_a_cell_stays():
    assert rows("columns", stdin="SIZE NAME\n1\xa0200 a\n") == [{"SIZE": "1\xa0200", "NAME": "a"}]
