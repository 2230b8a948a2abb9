"""The rows whose key no earlier run has recorded."""

from collections.abc import Hashable, Sequence
from itertools import compress
from shlex import quote
from typing import Any

from gratum_cli.engine import DUPLICATE, MISSING_DATA, Batches, Context, Step, redact, row_keys
from gratum_cli.engine.commits.trail import Trail
from gratum_cli.errors import Failure
from gratum_cli.feeds.state import State, Stateful
from gratum_cli.values import NUMBERS, encode, key

_DIGEST = "sha256:"  # stands for a key that holds a secret


def unseen_rows(named: Sequence[str], label: str) -> Step:
    trail = Trail(named)

    def run(batches: Batches, ctx: Context) -> Batches:
        state, name = step.bound_state(), label
        if list(trail.fields) != list(named):
            trail.fields = sorted(trail.fields)
            name = _name_of_matches(label, trail.fields, state)
        fields, listed = trail.fields, ", ".join(trail.fields)
        blank = (None,) * len(fields) if fields[1:] else None
        stored = state.seen(name)
        seen = {found if type(found) is str else _as_key(found) for found in stored}
        has_digests = f'"{_DIGEST}'.encode() in encode(stored)
        state.record(name, lambda: stored + _without_secrets(trail.arrived()))
        for batch in batches:
            keys = row_keys(batch, fields)
            if blank in keys:  # or one such row would hide all later ones
                filled = [found != blank for found in keys]
                batch = ctx.keep(batch, filled, f"{listed} is blank", MISSING_DATA)
                keys = list(compress(keys, filled))
            fresh = [found not in seen for found in keys]
            if has_digests:
                fresh = [is_new and _digest(found) not in seen for found, is_new in zip(keys, fresh)]
            batch = ctx.keep(batch, fresh, f"an earlier run had the same {listed}", DUPLICATE)
            yield trail.give(batch, list(compress(keys, fresh)))
        trail.is_complete = True

    step = Stateful(run, trail, entries=[f"the keys of {label} (see unseen --as)"], needs=named)
    return step


def _name_of_matches(label: str, fields: Sequence[str], state: State) -> str:
    """Keys of other fields could not be compared, so every row would pass for new."""
    name = f"{label}={','.join(fields)}"
    for earlier in state.names:
        if earlier.startswith(f"{label}=") and earlier != name:
            raise Failure(
                f"the state has keys of {earlier}, but now it is {name}. Name the earlier fields in that "
                f"order, with --as {quote(earlier)}."
            )
    return name


def _as_key(stored: Any) -> Hashable:
    """JSON has no tuples, and a person may have typed a number without quotes."""
    if type(stored) is list:
        return tuple([part if type(part) is str else _as_key(part) for part in stored])
    return key(stored) if type(stored) in (*NUMBERS, dict) else stored


def _without_secrets(keys: list[Any]) -> list[Any]:
    texts = keys if {str}.issuperset(map(type, keys)) else list(map(_text, keys))
    if redact(whole := "\n".join(texts)) == whole:
        return keys
    return [found if redact(text) == text else _digest(found) for found, text in zip(keys, texts)]


def _text(found: Any) -> str:
    if type(found) is not tuple:
        return str(found)
    return "\n".join([part if type(part) is str else _text(part) for part in found])


def _digest(found: Any) -> str:
    from hashlib import sha256

    return _DIGEST + sha256(encode(found)).hexdigest()
