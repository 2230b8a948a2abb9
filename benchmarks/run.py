"""Time gratum and whichever peers are installed, check that they agree, and print a Markdown table.

python benchmarks/run.py [--scale 0.1] [--repeat 3] [--peers jaq,mlr] [WORD...]
"""

import argparse
import compileall
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from agree import fingerprint
from data import make
from jobs import GROUPS

import gratum_cli

TIMER = Path(__file__).resolve().with_name("timer.py")
SLOW_SECONDS = 12  # a command that takes longer is not repeated


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # of its largest process
    output: object


def with_inputs(command, rows):
    def named(found):
        path = Path(f"{found[1]}-{found[2] or rows}.{found[3]}")
        if not path.exists():
            make(path)
        return path.name

    return re.sub(r"@([a-z]+)(?:-(\d+))?\.(csv|jsonl|xlsx|txt|xml|parquet)", named, command)


def execute(command, output=os.devnull):
    """Its seconds, and its peak megabytes."""
    timer = subprocess.run([sys.executable, "-S", TIMER, command, output], capture_output=True, text=True)
    if timer.returncode:
        raise RuntimeError(f"{command}\n{timer.stderr[-600:]}")
    return tuple(map(float, timer.stdout.split()))


def measure(commands, job, rows, repeat):
    """The best run of each. They take turns, so that a busy moment of the machine hits them alike."""
    before, result = (with_inputs(text, rows) for text in (job.before, job.result))
    times, outputs = {name: [] for name in commands}, {}
    for _ in range(repeat * (10 if rows < 1000 else 1)):
        for name, command in commands.items():
            if times[name] and times[name][0][0] > SLOW_SECONDS:
                continue
            Path("output").unlink(missing_ok=True)
            execute(before)
            times[name].append(execute(with_inputs(command, rows), "output"))
            if name not in outputs:
                if result:
                    execute(result, "output")
                outputs[name] = job.compare and fingerprint("output", job.compare)
    return {name: Timing(*min(times[name]), outputs[name]) for name in commands}


def report(job, options):
    """A row of the table, and whether all tools agreed."""
    rows = job.rows if job.rows < 1000 else round(job.rows * options.scale)
    commands = {"own": job.gratum} | ({"run": f"gratum run {shlex.quote(job.run)}"} if job.run else {})
    for tool, command in job.peers.items():
        if shutil.which(tool.split()[0]) and (options.peers is None or tool in options.peers.split(",")):
            commands[tool] = command
    with job.server() as variables:
        os.environ.update(variables or {}, ROWS=str(rows))
        peers = measure(commands, job, rows, options.repeat)
    own, in_run = peers.pop("own"), peers.pop("run", None)
    ratios = [
        f"{tool} {timing.seconds / own.seconds:.{1 if timing.seconds > own.seconds else 2}f}×{'' if timing.output == own.output else ' DIFFERS'}"
        for tool, timing in sorted(peers.items(), key=lambda peer: peer[1].seconds)
    ]
    cells = [
        job.name,
        f"{rows:,}",
        f"{own.seconds:.2f}",
        f"{in_run.seconds:.2f}" if in_run else "",
        f"{own.megabytes:.0f}",
        ", ".join(ratios),
    ]
    if in_run and in_run.output != own.output:
        cells[3] += " DIFFERS"
    return f"| {' | '.join(cells)} |", "DIFFERS" not in "".join(cells)


def prepare(description):
    """Read the command line, and go to the data folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="only the groups or jobs with one of these in their name")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of rows")
    parser.add_argument("--repeat", type=int, default=3, help="take the best of this many runs")
    parser.add_argument("--peers", help="only these, with commas between them")
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).parent / "data", help="where inputs are kept"
    )
    options = parser.parse_args()
    compileall.compile_dir(gratum_cli.__path__[0], quiet=1)  # as installing does, but not an editable install
    options.data.mkdir(parents=True, exist_ok=True)
    os.chdir(options.data)
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    return options


def main():
    options = prepare(__doc__)
    print(
        "| Job | Rows | Seconds | In `run` | Peak MB | Peer's time ÷ gratum's |\n| --- | --: | --: | --: | --: | --- |"
    )
    all_agree = True
    for group, jobs in GROUPS.items():
        chosen = [
            job for job in jobs if any(word in f"{group}: {job.name}" for word in options.words or [""])
        ]
        if chosen:
            print(f"| **{group}** | | | | | |")
        for job in chosen:
            try:
                line, agree = report(job, options)
            except FileNotFoundError as missing:
                line, agree = f"| {job.name} | | | | | left out: {missing} |", True
            except RuntimeError as error:
                line, agree = f"| {job.name} | | | | | FAILED |", False
                print(error, file=sys.stderr)
            print(line, flush=True)
            all_agree &= agree
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
