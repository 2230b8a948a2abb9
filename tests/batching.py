"""Runs a step on rows that are cut into batches at random, to show that the cuts never matter."""

from support import jsonl, parse

from gratum_cli.cli.declare import declare
from gratum_cli.cli.streams import StandardStreams
from gratum_cli.engine.batches import Lines, Table
from gratum_cli.engine.pipeline import StepContext, execute
from gratum_cli.engine.scope import Scope


def text_in_batches(rng, words, rows):
    """The step's output. `rows` are dicts or JSON Lines."""
    lines = (rows if isinstance(rows, str) else jsonl(rows)).encode().splitlines(keepends=True)
    step = declare(list(map(str, words)), Scope(declare), False)
    step.settings.missing_ok = True
    ctx = StepContext(step, StandardStreams().session)
    return b"".join(batch.json() for batch in execute([ctx], _batches(rng, lines))).decode()


def in_batches(rng, words, rows):
    return parse(text_in_batches(rng, words, rows))


def _batches(rng, lines):
    most = rng.choice([2, 7, 40, len(lines) + 1])
    while lines:
        size = rng.randint(0, most)
        batch, lines = Lines(lines[:size]), lines[size:]
        alike = len({tuple(row) for row in batch.raw_rows()}) == 1
        yield Table(batch.columns(), batch.numbers) if alike and rng.random() < 0.5 else batch
