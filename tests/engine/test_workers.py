import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import GRATUM, gratum, jsonl, parse, rows, saved, shell

TABLE = jsonl({"i": n, "pad": "x" * 150} for n in range(1, 9001))


@pytest.mark.parametrize(
    "words",
    [
        ["filter", "1 / (i % 7) > 0.3 and NR == i"],
        ["add-field", "x=1 / (i % 7)"],
        ["inject", "[i] * (i % 3)", "--keep", "i"],
        ["add-step", "--setup", "seven = 7", "row['x'] = 1 / (i % seven)"],
        ["apply", "filter 'i % 2' | add-field 'x=NR / (i % 7)'", "--when", "i % 5"],
    ],
    ids=lambda words: words[0],
)
def test_workers_give_the_same_rows_rejections_and_counts(words):
    alone, spread = (
        gratum(*words, "-j", jobs, "--rejects", f"bad{jobs}", "--stats", "stats", stdin=TABLE)
        for jobs in (1, 3)
    )
    assert (alone.status, alone.stdout) == (spread.status, spread.stdout)
    assert (
        sorted(Path("bad1").read_text().splitlines()) == sorted(Path("bad3").read_text().splitlines()) != []
    )
    first, second = ({**row, "ms": 0, "time": 0} for row in saved("stats"))
    assert first == second


def test_exchange_in_processes_keeps_order_and_faults():
    result = gratum(
        "exchange", "range {n} | add-field x=1/(i-3)", "-j", 2, stdin=[{"n": n} for n in (4, 0, 1, 2)]
    )
    assert [row["i"] for row in result.rows] == [1, 2, 4, 1, 1, 2]
    assert result.status == 1 and "SCRIPT_ERROR: 1" in result.stderr and "IGNORE_ROW: 1" in result.stderr


@pytest.mark.parametrize("words", [["add-step", "--begin", "t = 0", "t += 1"], ["apply", "limit 1 --by i"]])
def test_state_refuses_to_be_spread(words):
    result = gratum(*words, "-j", 2, stdin=TABLE)
    assert result.status == 2 and "state" in result.stderr


@pytest.mark.parametrize("words", [["add-step", "-f", "code.py"], ["apply", "add-step -f code.py"]])
def test_a_file_of_code_is_not_taken_to_be_stateless(words):
    Path("code.py").write_text(
        "import itertools\nids = itertools.count()\ndef step(row): row['id'] = next(ids)"
    )
    result = gratum(*words, "-j", 2, stdin=TABLE)
    assert (result.status, result.stdout) == (2, "") and "--stateless" in result.stderr


def test_a_file_that_is_declared_stateless_is_spread():
    Path("code.py").write_text("def step(row): row['twice'] = 2 * row['i']")
    result = gratum("add-step", "-f", "code.py", "--stateless", "-j", 2, stdin=TABLE)
    assert [row["twice"] for row in result.rows] == list(range(2, 18_001, 2))
    Path("code.py").write_text("def transform(rows): yield from rows")
    assert gratum("add-step", "-f", "code.py", "--stateless", "-j", 2, stdin=TABLE).status == 2


def test_a_field_need_reach_only_one_worker():
    assert gratum("apply", "clip i,late | clip late", "-j", 2, stdin=TABLE + '{"late":1}\n').status == 0
    assert gratum("apply", "clip i | clip late", "-j", 2, stdin=TABLE).status == 2


def test_a_dead_worker_breaks_the_step():
    result = shell(
        "gratum range 50000 | gratum add-step -j 2 --import os 'if i == 30000: os._exit(9)' | gratum save out"
    )
    assert result.status == 1 and "worker died" in result.stderr
    assert os.listdir() == []


def test_workers_do_not_outlive_a_killed_step():
    script = "gratum range | (echo $BASHPID > pid; exec gratum filter -j 2 i) | { read -r; kill -9 $(cat pid); gratum count; }"
    assert shell(script).status == 1


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=False, protocol="tcp://"
    ) as scheduler:
        address = scheduler.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--no-nanny",
            "--nthreads=1",
            "--no-dashboard",
            "--host=127.0.0.1",
        ]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_every_row_arrives_once_when_a_cluster_loses_a_worker(cluster):
    address, workers = cluster
    text = f"range 200000 | add-field --cluster {address} --import os pid=os.getpid() 'x=1 / (i % 1000)' --rejects bad"
    with subprocess.Popen([GRATUM, "run", text], stdout=subprocess.PIPE, text=True) as step:
        first = step.stdout.readline()
        next(worker for worker in workers if worker.pid == parse(first)[0]["pid"]).kill()
        made = parse(first + step.stdout.read())
    assert step.returncode == 0
    assert [row["i"] for row in made] == [n for n in range(1, 200_001) if n % 1000]
    assert len({row["pid"] for row in made}) == 2 and len(saved("bad")) == 200


@pytest.mark.parametrize("files", ["in0.csv", "'in*.csv'"])
def test_a_cluster_reads_the_files_and_merges_aggregates(files, cluster):
    address, workers = cluster
    for at in range(3):
        Path(f"in{at}.csv").write_text(
            "k,n,pad\n" + "".join(f'{n % 7},{n}.5,"a\n{"b" * 99}"\n' for n in range(70_000))
        )
    pipeline = (
        f"csv {files} | add-field 'pid=os.getpid()' --import os | group-by k,pid 't=sum(n)' 'rows=count()'"
    )
    parts = rows("run", pipeline, "--cluster", address)
    assert {part["pid"] for part in parts} & {worker.pid for worker in workers}
    alone = rows("run", pipeline)
    assert len(alone) == 7
    for whole in alone:
        for name in "t", "rows":
            assert sum(part[name] for part in parts if part["k"] == whole["k"]) == whole[name]
