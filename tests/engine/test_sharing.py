"""Workers read parts of large input by themselves, which must change nothing but the time."""

import csv
import gzip
import io
import json
import os
import random
import signal
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path
from unittest.mock import Mock

import pytest
from support import GRATUM, gratum, shell

from gratum_cli.cli.declare import declare
from gratum_cli.engine import Hazard, Scope
from gratum_cli.engine.workers import cores, processes
from gratum_cli.engine.workers.sharing import Sharing

REMARKS = ["", "été", "two\nlines", 'a "b"', "x,y", "=1+1", "1,a,2.5,b\n2,a,2.5,b\n3", "数据"]
HEADS = [
    "filter 'amount > 300'",
    "filter 'n % 5000 == 4999'",
    "filter 'n % 3' --rejects kept.jsonl",
    "add-field 'share=amount / (n % 997)' --max-rejects all",
    "add-field 'share=100 / (n % 1999)' --rejects bad.jsonl",
    "add-field 'share=100 / (n - 9000)'",
    "add-field 'place=NR'",
    "add-step 'row[\"twice\"] = n * 2'",
    "add-step 'if n == 8000: row[\"late\"] = 1'",
    "as-int n",
    "trim",
    "remove-field remark",
    'inject \'[{"n": n, "city": city, "amount": k} for k in range(n % 3)]\'',
]
TAILS = [
    "",
    "count",
    "count city",
    "group-by city 't=sum(amount)' 'm=median(n)' 's=stddev(n)' 'f=first(n)' 'l=last(n)' --max-rejects all",
    "reduce 'most=max(amount)' 'ratio=sum(1 / (n % 4001))' --rejects odd.jsonl",
    "limit 4000",
    "sort city",
    "to csv",
    "save out.csv",
    "save out.jsonl",
    "save out.jsonl --columns n",
    "filter 'late'",
]


@pytest.fixture
def used(monkeypatch):
    """Makes small files count as large, and lists the parts that workers delivered."""
    for name in "json.lines.BLOCK_BYTES", "csv.reader.BLOCK_BYTES", "csv.reader.BULK_BYTES":
        monkeypatch.setattr(f"gratum_cli.formats.{name}", 2**15)
    monkeypatch.setattr("gratum_cli.formats.dividing.LARGE_BYTES", 2**17)
    monkeypatch.setattr("gratum_cli.engine.workers.sharing._PART_BYTES", 2**16)
    monkeypatch.setattr("gratum_cli.engine.workers.sharing._FOLDED_PART_BYTES", 2**16)
    accepted, accept = [], Sharing.accept
    monkeypatch.setattr(Sharing, "accept", lambda self, done: accepted.append(1) or accept(self, done))
    return accepted


def text(chance, suffix, count=20_000, flaws=0):
    rows = [
        {"n": n, "city": f"Köln {chance.randrange(80)}", "amount": chance.randrange(10**5) / 100}
        | {"remark": chance.choice(REMARKS)}
        for n in range(1, count + 1)
    ]
    for row in chance.sample(rows[count // 2 :], 4 * flaws):
        row["amount"] = chance.choice(["NA", "NA", "many"])
    if suffix == "jsonl":
        lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
    else:
        lines = ["n,city,amount,remark\n"]
        for row in rows:
            csv.writer(line := io.StringIO(), lineterminator="\n").writerow(row.values())
            lines.append(line.getvalue())
    for at in chance.sample(range(count // 2, count), flaws):
        lines[at] += chance.choice(["\n", "7,short\n", "7,short\n", "1,2,3,4,5\n", ",,,\n"])
    return "".join(lines)


def outcome(pipeline, workers, *options):
    result = gratum("run", pipeline, "--stats", "stats.log", *options, env={"GRATUM_WORKERS": str(workers)})
    made = {path.name: path.read_bytes() for path in Path().iterdir() if not path.name.startswith("in")}
    for name in made:
        os.remove(name)
    del made["stats.log"]
    untimed = [line.rpartition(" took ")[0] or line for line in result.stderr.splitlines()]
    return result.status, result.stdout, untimed, made


@pytest.mark.parametrize("seed", range(24))
def test_random_pipelines_end_alike_with_any_number_of_workers(seed, used):
    chance = random.Random(seed)
    suffix = ["csv", "jsonl"][seed % 2]
    data = text(chance, suffix, flaws=chance.choice([0, 0, 3]))
    Path(f"in.{suffix}").write_bytes(data.replace("\n", chance.choice(["\n", "\r\n"])).encode())
    source = f"read in.{suffix} --max-rejects all"
    steps = [source, *chance.sample(HEADS, chance.randrange(3)), TAILS[seed // 2 % len(TAILS)]]
    pipeline, options = " | ".join(filter(None, steps)), chance.choice([(), ("--rejects", "all.jsonl")])
    assert outcome(pipeline, 3, *options) == outcome(pipeline, 1, *options), pipeline


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("tail", ["", "| group-by city 't=sum(amount)'", "| to csv", "| save out.jsonl"])
def test_workers_do_most_of_the_work_and_the_plain_reader_agrees(suffix, tail, used, monkeypatch):
    Path(f"in.{suffix}").write_text(text(random.Random(1), suffix), encoding="utf-8")
    pipeline = f"read in.{suffix} --infer-rows 9 | filter 'amount > 5' {tail}".replace("read", suffix)
    pipeline = pipeline if suffix == "csv" else pipeline.replace("--infer-rows 9", "")
    shared = outcome(pipeline, 2)
    assert len(used) >= 6
    monkeypatch.setattr("gratum_cli.formats.dividing.LARGE_BYTES", 2**40)
    assert shared == outcome(pipeline, 2)
    assert shared[0] == 0


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16", "cp1252", "late cp1252", "bad byte", "cut off"])
def test_encodings_and_damage_are_met_as_by_the_plain_reader(suffix, saved_as, used, monkeypatch):
    data = text(random.Random(2), suffix).replace("数据", "x")
    plain = data.replace("ö", "o").replace("é", "e").encode()
    last = data.splitlines(keepends=True)[1] if suffix == "jsonl" else "1,Köln,2,été à Köln\n"
    special = {
        "late cp1252": plain + last.encode("cp1252") + plain[plain.index(b"\n") + 1 :],
        "bad byte": plain + last.encode() + plain[plain.index(b"\n") + 1 :] * 2 + b"\xff\n",
        "cut off": data.encode() + b'1,"a',
    }
    Path(f"in.{suffix}").write_bytes(special.get(saved_as) or data.encode(saved_as))
    pipeline = f"read in.{suffix} | filter 'n % 1000 == 1'"
    shared = outcome(pipeline, 2)
    assert bool(used) == (saved_as not in ("utf-16", "cp1252"))
    monkeypatch.setattr("gratum_cli.formats.dividing.LARGE_BYTES", 2**40)
    alone = outcome(pipeline, 2)
    assert (shared[0], shared[2][-1]) == (alone[0], alone[2][-1])
    assert shared == alone or saved_as == "bad byte"


@pytest.mark.parametrize("seed", range(8))
def test_workers_read_their_own_files(seed, used, monkeypatch):
    chance = random.Random(seed)
    suffix = ["csv", "jsonl"][seed % 2]
    for at in range(14):
        data = text(chance, suffix, count=10 if at % 5 == 1 else 1500, flaws=at == 11)
        data = data.replace("city", {8: "City", 10: "town"}.get(at, "city"), 1)
        data = data.replace("数据", "x").encode("cp1252" if at == 12 else "utf-8")
        Path(f"in{at:02}.{suffix}{'.gz' * (at % 3 == 2)}").write_bytes(
            gzip.compress(data) if at % 3 == 2 else data
        )
    source = f"{suffix} 'in*' --max-rejects all --source-field file --line-field line"
    tail = ["", "| count file", "| to csv", "| sort amount"][seed // 2]
    pipeline = f"{source} {'--infer-rows 50' * (suffix == 'csv')} | filter 'n % 2' {tail}"
    shared = outcome(pipeline, 3, "--rejects", "all.jsonl")
    assert used
    monkeypatch.setattr("gratum_cli.formats.dividing.LARGE_BYTES", 2**40)
    assert shared == outcome(pipeline, 1, "--rejects", "all.jsonl")


def test_a_range_that_starts_inside_quotes_is_not_used(used):
    cell = "\n".join(f"{n},looks,like,a row" for n in range(6000))
    Path("in.csv").write_text("n,a,b,c\n" + ("1,x,y,z\n" * 30_000 + f'2,x,y,"{cell}"\n') * 3)
    assert gratum("run", "csv in.csv | count n", env={"GRATUM_WORKERS": "2"}).rows == [
        {"n": 1, "count": 90_000, "percent": pytest.approx(100, abs=0.1)},
        {"n": 2, "count": 3, "percent": pytest.approx(0, abs=0.1)},
    ]
    assert used


def test_it_works_without_fork(used, monkeypatch):
    Path("in.csv").write_text(text(random.Random(3), "csv"), encoding="utf-8")
    monkeypatch.setattr("gratum_cli.engine.workers.pools.Forked", processes.spawned)
    pipeline = "csv in.csv | filter 'amount > 5' | group-by city 't=sum(amount)'"
    assert outcome(pipeline, 2) == outcome(pipeline, 1)
    assert used


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_the_source_reads_alone_where_no_process_can_start(used, monkeypatch):
    Path("in.jsonl").write_text(text(random.Random(3), "jsonl"), encoding="utf-8")
    monkeypatch.setattr("threading.active_count", lambda: 1)
    monkeypatch.setattr(os, "fork", Mock(side_effect=BlockingIOError))
    assert outcome("jsonl in.jsonl | count", 2)[:2] == (0, '{"count":20000}\n')
    assert os.fork.call_count == 1


@pytest.mark.parametrize(
    ("words", "hazard"),
    [
        (["filter", "re.search('a', id.lower()) and math.floor(max(a, 2)) in [k for k in b]"], None),
        (["add-step", "x = a * 2; row['b'] = x; emit({'a': str(x)})"], None),
        (["group-by", "a", "t=sum(b)"], None),
        (["add-field", "n=NR"], Hazard.POSITION),
        (["group-by", "a", "t=max(NR)"], Hazard.POSITION),
        (["filter", "print(a)"], Hazard.EFFECTS),
        (["filter", "open(a).read()"], Hazard.EFFECTS),
        (["filter", "list(map(print, a))"], Hazard.EFFECTS),
        (["filter", "json.codecs.open(a)"], Hazard.EFFECTS),
        (["filter", "a", "--import", "os"], Hazard.EFFECTS),
        (["filter", "var.seen.append(a)", "--var", "seen:=[]"], Hazard.EFFECTS),
        (["remove-field", "a", "--when", "print(a)"], Hazard.EFFECTS),
        (["add-step", "import os; os.mkdir(a)"], Hazard.EFFECTS),
        (["add-step", "seen.append(a)", "--setup", "seen = []"], Hazard.EFFECTS),
        (["replace-values", "a", "--map", "pairs.csv"], Hazard.INPUT),
    ],
)
def test_only_code_without_effects_runs_unasked(words, hazard):
    assert set(declare(words, Scope(declare), False).settings.hazards) == ({hazard} - {None})


def test_code_with_effects_runs_once_for_each_row_in_order(used):
    Path("in.jsonl").write_text(text(random.Random(4), "jsonl"), encoding="utf-8")
    result = gratum(
        "run", "jsonl in.jsonl | filter 'n % 2' | filter 'print(n)'", "-q", env={"GRATUM_WORKERS": "2"}
    )
    assert used
    assert result.stderr.split() == list(map(str, range(1, 20_000, 2)))


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({}, 8),
        ({"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ({"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 8),
        ({"a/b/memory.max": str(2**31)}, 3),
        ({"memory/memory.limit_in_bytes": str(2**28)}, 1),
    ],
)
def test_the_container_bounds_the_workers(files, count, monkeypatch):
    for name, content in (files | {"own": "0::/a/b\n2:cpu,cpuacct:/c\n3:memory:/c"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content + "\n")
    monkeypatch.delenv("GRATUM_WORKERS", raising=False)
    monkeypatch.setattr(cores, "CGROUPS", Path())
    monkeypatch.setattr(cores, "OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    monkeypatch.setattr(os, "sysconf", lambda name: 2**18, raising=False)
    assert cores.worker_count() == count


LINE = b'{"n":1,"s":"%b"}\n' % (b"x" * 200)
ROWS = 300_000
linux = pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")


def started(*words):
    """The step, which waits for its reader, and its workers."""
    Path("in.jsonl").write_bytes(LINE * ROWS)
    with open("in.jsonl") as file:
        step = subprocess.Popen(
            [GRATUM, *words],
            stdin=file,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"GRATUM_WORKERS": "2"},
        )
    start = step.stdout.read(len(LINE) * 40_000)
    workers = Path(f"/proc/{step.pid}/task/{step.pid}/children").read_text().split()
    assert len(workers) == 2
    return step, start, list(map(int, workers))


def is_gone(pid):
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.02)
    return False


@linux
@pytest.mark.parametrize("killed", [1, 2])
def test_the_step_takes_over_from_killed_workers(killed):
    step, start, workers = started("filter", "n")
    for pid in workers[:killed]:
        os.kill(pid, signal.SIGKILL)
    assert start + step.stdout.read() == LINE * ROWS
    assert step.wait() == 0


@linux
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, None])
def test_no_worker_outlives_its_step(how):
    step, _, workers = started("filter", "n")
    step.send_signal(how) if how else step.stdout.close()
    assert step.wait() == {signal.SIGKILL: -9, None: 0}.get(how, 128 + (how or 0))
    assert all(map(is_gone, workers))
    assert b"Traceback" not in step.stderr.read()


@linux
def test_a_file_that_is_cut_while_workers_read_it_breaks_the_step():
    step, _, _ = started("filter", "n")
    os.truncate("in.jsonl", len(LINE) * 200_000)
    step.stdout.read()
    assert step.wait() == 1
    assert b"was cut while it was read" in step.stderr.read()


def test_the_variable_takes_a_number():
    Path("in.jsonl").write_bytes(LINE * 100_000)
    assert "GRATUM_WORKERS takes a number" in shell("GRATUM_WORKERS=all gratum count < in.jsonl").stderr


@pytest.mark.parametrize("seed", range(12))
def test_sums_over_many_groups_are_exact_and_keep_their_places(seed, used):
    chance, totals, lines = random.Random(seed), {}, []
    for n in range(20_000):
        group = chance.randrange(300)
        places = chance.randrange(1 + min(group % 4, n // 4000))
        term = Decimal(chance.randint(-(10 ** (3 + seed)), 10 ** (3 + seed))).scaleb(-places)
        totals[group] = totals.get(group, 0) + term
        lines.append(f'{{"g":{group},"x":{term:f}}}\n')
    Path("in.jsonl").write_text("".join(lines))
    expected = "".join(f'{{"g":{group},"t":{total:f}}}\n' for group, total in totals.items())
    assert outcome("jsonl in.jsonl | group-by g 't=sum(x)'", 1 + seed % 2)[1] == expected


@pytest.mark.parametrize("proof", ["13/05/2021", "05/13/2021", "2021-05-13"])
def test_workers_are_taught_the_order_of_day_and_month(proof, used):
    days = [proof, *["2021-01-02"] * 11_000, *["04/05/2021", "2021-01-02"] * 9_000]
    Path("in.jsonl").write_text("".join(json.dumps({"day": day}) + "\n" for day in days))
    pipeline = "jsonl in.jsonl | as-date day --max-rejects all | count day"
    assert outcome(pipeline, 3) == outcome(pipeline, 1)
    assert used


@pytest.mark.parametrize("step", ["clip 'n,q*'", "remove-field 'q*'", "clip 'items.*.a,*'"])
def test_a_late_match_of_a_pattern_takes_its_place_with_workers_too(step, used):
    rows = [{"n": n, "q2": n, "items": [{"a": n}]} for n in range(20_000)]
    rows[9_000] = {"q3": 1, "q1": 2, **rows[9_000]}
    rows[15_000] = {"q1": 3, "q3": 4, **rows[15_000]}
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert outcome(f"jsonl in.jsonl | {step}", 3) == outcome(f"jsonl in.jsonl | {step}", 1)
    assert used


@pytest.mark.parametrize(
    "source", ["read in.logfmt", "lines in.logfmt --regex '^n=(?P<n>[0-9]+) (?P<rest>.*)'"]
)
@pytest.mark.parametrize("tail", ["filter 'n % 3'", "to logfmt", "to text", "group-by n c=count() | count"])
def test_workers_read_and_write_formats_that_go_by_line(source, tail, used, monkeypatch):
    monkeypatch.setattr("gratum_cli.formats.dividing.by_line.BLOCK_BYTES", 2**15)
    lines = [f'n={n} msg="été {n}" ms={n}.50\r\n' for n in range(20_000)]
    lines[12_000], lines[17_000] = "\n", "no pairs here\n"
    Path("in.logfmt").write_bytes("".join(lines).encode())
    pipeline = f"{source} --rejects bad.jsonl --max-rejects all | filter 'n != 5' | {tail}"
    assert outcome(pipeline, 3) == outcome(pipeline, 1)
    assert used


def test_workers_start_though_few_rows_reach_a_step_that_learns(used):
    Path("in.jsonl").write_text(
        "".join(json.dumps({"n": n, "day": "13/05/2021"}) + "\n" for n in range(30_000))
    )
    pipeline = "jsonl in.jsonl | filter 'n % 500 == 0' | as-date day | count day"
    assert outcome(pipeline, 3) == outcome(pipeline, 1)
    assert used
