"""What gratum says about a step that has ended."""

from gratum_cli.engine.tally import Tally

_NAME_WIDTH = 21


def summary(tally: Tally) -> str:
    if not tally.children:
        return "\n".join(_lines(tally, _NAME_WIDTH))
    steps = steps_of(tally)
    width = max(len(step.step.settings.name) for step in steps)
    digits = len(f"{max(max(step.read, step.loaded) for step in steps):,}")
    lines = [line for step in steps if not step.step.settings.quiet for line in _lines(step, width, digits)]
    return "\n".join([*lines, _line(tally, width, digits), *(f"    {note}" for note in tally.notes)])


def steps_of(tally: Tally) -> list[Tally]:
    """The step itself, or those that it stands for."""
    return [step for child in tally.children for step in steps_of(child)] or [tally]


def _lines(tally: Tally, width: int, digits: int = 0) -> list[str]:
    notes = [*tally.first_faults, *tally.notes]
    return [_line(tally, width, digits), *(f"    {note}".replace("\n", "\\n") for note in notes)]


def _line(tally: Tally, width: int, digits: int) -> str:
    categories = ", ".join(f"{category}: {count:,}" for category, count in tally.rejections.items())
    return (
        f"==> {tally.step.settings.name:<{width}} read {tally.read:<{digits},}  "
        f"loaded {tally.loaded:<{digits},}  rejected {tally.rejected:,}{categories and f' ({categories})'}  "
        f"took {duration(tally.seconds)}"
    )


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"
