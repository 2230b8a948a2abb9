"""The `quality` of an ODCS table or property. A library metric counts the rows that break a rule."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from gratum_cli.engine import Batch, Rejections
from gratum_cli.errors import UsageError
from gratum_cli.quality.contracts.constraints import Missing, RowCount, Unchecked
from gratum_cli.quality.contracts.translating import constraint, unchecked
from gratum_cli.quality.fields import Field
from gratum_cli.quality.plan import Entry
from gratum_cli.quality.rules import Finding, Listed, Matches, Required, Rule, Unique
from gratum_cli.values import NUMBERS, key, show

_OPERATORS: dict[str, Callable[..., bool]] = {
    "mustBe": operator.eq,
    "mustNotBe": operator.ne,
    "mustBeGreaterThan": operator.gt,
    "mustBeGreaterOrEqualTo": operator.ge,
    "mustBeLessThan": operator.lt,
    "mustBeLessOrEqualTo": operator.le,
    "mustBeBetween": lambda value, low, high: low < value < high,  # the standard leaves the ends out
    "mustNotBeBetween": lambda value, low, high: not low < value < high,
}
_OLD_NAMES = {"duplicateCount": "duplicateValues", "validValues": "invalidValues"}  # of version 3.0
_MILD = ("info", "warning", "warn")


@dataclass(frozen=True)
class Threshold:
    limits: dict[str, list[Any]]  # by operator
    percent: bool

    def allows(self, faults: int, rows: int) -> bool:
        value = Fraction(100 * faults, rows or 1) if self.percent else faults
        exact = {
            name: [Fraction(str(key(limit))) for limit in limits] for name, limits in self.limits.items()
        }
        return all(_OPERATORS[name](value, *limits) for name, limits in exact.items())

    @property
    def allows_none(self) -> bool:
        return self.limits in ({"mustBe": [0]}, {"mustBeLessOrEqualTo": [0]})

    def __str__(self) -> str:
        unit = "%" * self.percent
        return " ".join(
            f"{name} {','.join(show(limit) + unit for limit in limits)}"
            for name, limits in self.limits.items()
        )


class Metric(Rule):
    """The rows that break any of some rules."""

    def __init__(self, name: str, entries: list[Entry], threshold: Threshold) -> None:
        self._rules: list[Rule] = [entry.value() for entry in entries]
        super().__init__(f"{name} {threshold}", self._rules[0].masked_reason, self._rules[0].needs)
        self._metric, self._threshold, self._count = name, threshold, 0

    def judge(self, batch: Batch) -> Rejections:
        broken = dict(sorted(pair for rule in self._rules for pair in rule.judge(batch).items()))
        self._count += len(broken)
        return broken

    def judge_input(self, rows: int, ended: bool) -> list[Finding]:
        share = round(100 * self._count / (rows or 1), 4)
        self.found = {self._metric: share if self._threshold.percent else self._count}
        return []


def quality_entry(check: dict[str, Any], own: Field | None, fields: Mapping[str, Field], place: str) -> Entry:
    """`own` is the property that it stands under, and `fields` are all of the table's, by name."""
    kind, metric = check.get("type", "library"), str(check.get("metric") or check.get("rule") or "")
    label = check.get("name") or check.get("id") or metric or kind
    name, place = f"quality {label}{f' of {own.name}' if own else ''}", f"{place}, in quality {label}"
    if kind == "text" or (kind == "library" and not metric and check.keys().isdisjoint(_OPERATORS)):
        return constraint(Unchecked, name, "it is a description for people", True)
    if kind != "library":
        entry = unchecked(name, f"it runs no check of the type {kind}")
    elif check.get("unit", "rows") not in ("rows", "percent"):
        entry = unchecked(name, f"it does not know the unit {show(check['unit'])}")
    else:
        known = _library(check, _OLD_NAMES.get(metric, metric), own, fields, place)
        entry = known or unchecked(name, "it does not know that metric there, or with those arguments")
    return entry._replace(warns=str(check.get("severity")).lower() in _MILD, place=place)


def _library(
    check: dict[str, Any], metric: str, own: Field | None, fields: Mapping[str, Field], place: str
) -> Entry | None:
    arguments = check.get("arguments") or {
        key: check[key] for key in ("validValues", "pattern") if key in check
    }
    typed, parts = [own] if own else [], []
    match metric, own, arguments:
        case "rowCount", _, _:
            return constraint(RowCount, _threshold(check, place))
        case "duplicateValues", _, {"properties": [_, *_] as names}:
            typed = [fields.get(name, Field(name)) for name in map(str, names)]
            parts = [constraint(Unique, [field.name for field in typed])]
        case "duplicateValues", Field(name), {} if not arguments:
            parts = [constraint(Unique, [name])]
        case "nullValues", Field(name), _:
            parts = [constraint(Required, name)]
        case "missingValues", Field(name), {} if (
            type(values := arguments.get("missingValues", [None])) is list
        ):
            typed, parts = [Field(name)], [constraint(Missing, name, values)]  # as written: N/A has no type
        case "invalidValues", Field(name), {} if arguments.keys() <= {"validValues", "pattern"}:
            valid, pattern = arguments.get("validValues"), arguments.get("pattern")
            typed = [Field(name)]
            parts = [constraint(Listed, name, valid)] * (type(valid) is list)
            parts += [constraint(Matches, name, pattern)] * (type(pattern) is str)
    if not parts:
        return None
    threshold = _threshold({"mustBe": 0} if check.get("rule") == "validValues" else check, place)
    name = f"{metric} {','.join(field.name for field in typed)}"
    entry = constraint(Metric, name, parts, threshold, typed=typed)
    return entry if threshold.allows_none else entry._replace(tolerance=threshold)


def _threshold(check: dict[str, Any], place: str) -> Threshold:
    limits = {
        name: limit if type(limit) is list else [limit] for name, limit in check.items() if name in _OPERATORS
    }
    if not limits:
        raise UsageError(f"{place}: add a limit, such as mustBe: 0 or mustBeLessThan: 5.")
    for name, numbers in limits.items():
        if len(numbers) != 1 + ("Between" in name) or any(type(number) not in NUMBERS for number in numbers):
            raise UsageError(f"{place}: write it as {name}: {'[1, 5]' if 'Between' in name else 5}.")
    return Threshold(limits, check.get("unit") == "percent")
