"""What the benchmark is told of a job."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field


@dataclass
class Job:
    """Commands are bash, run in the data folder. `@orders.csv` names an input of `rows` rows, or $ROWS."""

    name: str
    gratum: str
    peers: dict[str, str] = field(default_factory=dict)  # by the name of the program
    run: str | None = None  # the same job as the text of gratum run
    rows: int = 1_000_000
    compare: str | None = "rows"  # see agree.fingerprint
    before: str = ""  # untimed, before each command
    result: str = ""  # untimed, after each command: prints what is compared, if that is not its stdout
    server: Callable = nullcontext  # gives variables for the commands


def on_lines(name, step, jq=None, mlr=None, duckdb=None, shape="orders", slurp="", **details):
    """One step on a JSON Lines file, and the same in each tool that can do it."""
    file = f"@{shape}.jsonl"
    peers = {tool: f"{tool} -c {slurp} '{jq}' {file}" for tool in ("jq", "jaq") if jq}
    if mlr:
        peers["mlr"] = f"mlr --ijsonl --ojsonl {mlr} {file}"
    if duckdb:
        peers["duckdb"] = duck(duckdb.replace("FROM t", f"FROM '{file}'"))
    return Job(name, f"gratum {step} < {file}", peers, f"jsonl {file} | {step}", **details)


def duck(query, form="FORMAT json"):
    return f"duckdb -c \"COPY ({query}) TO '/dev/stdout' ({form})\""
