"""Random pipelines on awkward data give the same bytes by every route: pipe or `run`, frames, workers."""

import csv
import json
import os
import random
import shlex
import sys
from pathlib import Path

import pytest
from support import shell

# gratum itself, but small files count as large.
EAGER = f"""#!{sys.executable}
from gratum_cli.__main__ import main
from gratum_cli.engine.workers import sharing
from gratum_cli.expressions import expression
from gratum_cli.formats import dividing
from gratum_cli.formats.csv import reader
from gratum_cli.formats.json import lines

lines.BLOCK_BYTES = reader.BLOCK_BYTES = reader.BULK_BYTES = 2**15
sharing._PART_BYTES = sharing._FOLDED_PART_BYTES = 2**16
dividing.LARGE_BYTES = 2**17
expression.MANY_ROWS = 3000
main()
"""
STEPS = [
    "filter 'amount > 300'",
    "filter 'n % 7 == 0 or city == \"Köln 3\"'",
    "filter --grep b",
    "add-field 'total=n * amount' 'label=f\"{city}/{amount}\"'",
    "add-field 'share=100 / (n % 1999)' --rejects bad.jsonl",
    "add-field 'place=NR'",
    "add-step 'if n % 5000 == 0: row[\"late\"] = [n]'",
    "default-values remark=none",
    "replace-all remark a A",
    "trim",
    "rename-fields code=sku --missing-ok",
    "clip 'amount,*'",
    "sort amount:desc",
    "sort city,code --missing-ok",
    "unique city,remark",
    "join cities.csv -k city --left --prefix c_",
    "intersect cities.csv -k city",
    "window --by city 'sum=cumsum(amount)' 'most=max(n)'",
    "limit 3 --by remark,city",
]
ENDS = [
    "to jsonl",
    "to csv",
    "describe",
    "count city",
    "group-by city 't=sum(amount)' 'm=mean(amount)' 'd=distinct(remark)' 'l=last(n)'",
    "check --unique n --rule 'amount != 5' --columns n --max-rejects all",
    "query 'SELECT city, sum(amount) AS s, count(remark) AS c FROM stdin GROUP BY 1 ORDER BY 1'",
    "save out.csv",
]
REMARKS = ["", " été ", "two\nlines", 'a "b"', "x,y", "=1+1", "1,a,2.5,b\n2", "数据", "\\"]


def write_inputs(chance, suffix):
    rows = [
        {
            "n": n,
            "city": f"Köln {chance.randrange(80)}",
            "amount": chance.choice([None, -1, *(chance.randrange(10**5) / 100 for _ in range(30))]),
            "code": chance.choice(["007", "7", "A1", ""]),
            "remark": chance.choice(REMARKS),
        }
        for n in range(1, 30_001)
    ]
    with open(f"in.{suffix}", "w", newline="", encoding="utf-8") as file:
        if suffix == "csv":
            csv.writer(file).writerows([rows[0], *map(dict.values, rows)])
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    Path("cities.csv").write_text(
        "city,zone\n" + "".join(f"Köln {n},{n}.50\n" for n in range(0, 80, 2)), "utf-8"
    )


def outcome(script, frames, workers):
    result = shell(script, env={"GRATUM_FRAMES": frames, "GRATUM_WORKERS": workers, "GRATUM_QUIET": "1"})
    made = {name: Path(name).read_bytes() for name in ("bad.jsonl", "out.csv") if os.path.exists(name)}
    for name in made:
        os.remove(name)
    return result.status, result.stdout, made


@pytest.mark.parametrize("seed", range(int(os.environ.get("GRATUM_TEST_SEEDS", len(ENDS)))))
def test_every_route_gives_the_same_bytes(seed):
    chance = random.Random(seed)
    suffix = chance.choice(["csv", "csv", "jsonl"])
    write_inputs(chance, suffix)
    Path("eager").write_text(EAGER)
    Path("eager").chmod(0o755)
    steps = [f"{suffix} in.{suffix}", *chance.sample(STEPS, chance.randint(1, 3)), ENDS[seed % len(ENDS)]]
    pipe = " | ".join(f"./eager {step}" for step in steps)
    run = f"./eager run {shlex.quote(' | '.join(steps))}"
    plain = outcome(pipe, frames="0", workers="1")
    assert plain[1] or plain[2], steps
    for route in (pipe, "1", "1"), (pipe, "1", "3"), (run, "0", "1"), (run, "0", "3"):
        assert outcome(*route) == plain, route
