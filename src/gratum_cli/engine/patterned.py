"""A step whose fields hold patterns. It is declared anew, with the fields that they match in any row."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain

from gratum_cli.engine.batches import Batch
from gratum_cli.engine.batches.matching import matching_fields
from gratum_cli.engine.commits.trail import Followed
from gratum_cli.engine.spool import Spool
from gratum_cli.engine.step import Batches, Context, Gather, Learning, PureMap, Scan, Sink, Step
from gratum_cli.errors import Failure
from gratum_cli.values import paths

Matches = Mapping[str, Sequence[str]]  # the fields of each pattern that is no real name
Order = dict[str, dict[str, int]]  # for each pattern, the place of each of its fields


class Matcher:
    """Finds the fields of some patterns, batch by batch."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = list(patterns)
        self.has_begun = False
        self.is_fixed = False  # in a worker, which cannot know the place of a new match
        self.order: Order = {pattern: {} for pattern in patterns}

    def see(self, batch: Batch) -> Matches:
        """This batch's matches, in the order in which the whole stream showed them."""
        if not self.has_begun and (batch or batch.has_header):
            # Only the first row can make a real name of a pattern, so that no later row can turn it off.
            self.has_begun = True
            real = set(paths(batch.take([0]).rows()[0]) if batch else batch.names())
            self.order = {pattern: {} for pattern in self._patterns if pattern not in real}
        found = matching_fields(batch, list(self.order))
        for pattern, order in self.order.items():
            if self.is_fixed and not order.keys() >= set(found[pattern]):
                raise Failure(f"{pattern} matches a new field.")
            for field in found[pattern]:
                order.setdefault(field, len(order))
            found[pattern].sort(key=order.__getitem__)
        return found

    def so_far(self) -> Matches:
        return {pattern: list(order) for pattern, order in self.order.items()}


def patterned(step: Step, patterns: Sequence[str], declare: Callable[[Matches], Step]) -> Step:
    """`step` took the patterns for names. `declare` makes it with their matches."""
    matcher = Matcher(patterns)
    latest: tuple[Matches | None, Step] = None, step

    def whole() -> Step:
        """The step for all matches so far."""
        nonlocal latest
        if latest[0] != (matches := matcher.so_far()):
            latest = matches, declare(matches)
        return latest[1]

    def work(batches: Batches, ctx: Context) -> Batches:
        with Spool() as spool:
            seen = _once_known(batches, matcher, spool, ctx)
            yield from whole().run(seen, ctx)

    if isinstance(step, Followed):  # `run` and the steps below hold on to this very step
        trail, own_work = step.trail, step.work

        def followed(batches: Batches, ctx: Context) -> Batches:
            with Spool() as spool:
                seen = _once_known(batches, matcher, spool, ctx)
                trail.fields = whole().needs
                yield from own_work(seen, ctx)

        step.work, step.patterns = followed, patterns
        return step

    made: Step
    if isinstance(step, Scan) and step.skips_absent:
        made = _batch_by_batch(matcher, declare, is_pure=isinstance(step, PureMap))
    else:
        made = Sink(work) if isinstance(step, Sink) else Gather(work)
    return replace(
        made,
        needs=[*step.needs, *patterns],
        patterns=patterns,
        touches=step.touches,
        gives_rows=step.gives_rows,
        drains=step.drains,
        types=lambda given, nested: whole().types(given, nested),
        settings=step.settings,
    )


def _batch_by_batch(matcher: Matcher, declare: Callable[[Matches], Step], is_pure: bool) -> Scan:
    last: tuple[Matches, Scan] | None = None

    def each(batch: Batch, ctx: Context) -> Batch | Batches:
        nonlocal last
        matches = matcher.see(batch)
        if last is None or last[0] != matches:
            step = declare(matches)
            assert isinstance(step, Scan)
            step.start(ctx)
            last = matches, step
        return last[1].each(batch, ctx)

    return _Matching(each, matcher=matcher) if is_pure else Scan(each)


@dataclass(kw_only=True)
class _Matching(Learning):
    matcher: Matcher

    def lesson(self) -> Order | None:
        return deepcopy(self.matcher.order) if self.matcher.has_begun else None

    def learn(self, lesson: Order) -> None:
        self.matcher.order, self.matcher.has_begun, self.matcher.is_fixed = lesson, True, True


def _once_known(batches: Batches, matcher: Matcher, spool: Spool, ctx: Context) -> Iterator[Batch]:
    """The same batches, once the matcher knows all fields: from a header, or else from the last row."""

    def seen(some: Iterable[Batch]) -> Batches:
        for batch in some:
            matcher.see(batch)
            yield batch

    first = list(seen([batch] if (batch := next(batches, None)) is not None else []))
    if first and ctx.reading.knows_columns:
        return chain(first, batches)
    return spool.store(chain(first, seen(batches)))
