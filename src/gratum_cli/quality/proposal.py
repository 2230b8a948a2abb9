"""A rules file to start from: what holds for the data now, and is likely to go on holding."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from gratum_cli.engine import Batches
from gratum_cli.quality.foreign_keys import foreign_keys
from gratum_cli.quality.profile import FieldProfile, Profile
from gratum_cli.quality.toml_text import toml, toml_key
from gratum_cli.quality.types import TYPES
from gratum_cli.values import splits

_OPENING = """\
# Rules for: gratum check FILE -f THIS_FILE
# They hold for the data that was described. Remove what is mere chance, and add others, such as:
#   rule = ["amount >= 0"]
"""
_SUITE_OPENING = """\
# A suite for: gratum check -f THIS_FILE
# Its paths start from the folder of this file. The rules hold for the data that was described.
# Remove what is mere chance, and add others right below a path, such as:
#   assert = ["mean(blank(email)) < 0.02"]
"""
_MOST_CHOICES = 8
_ROWS_PER_CHOICE = 10
_names_a_key = re.compile(r"(?i:(?:^|[\W_])(?:id|key|code|uuid|sku))$|[a-z]I[dD]$").search
_is_label = re.compile(r"[^\s,;!?]{1,40}(?: [^\s,;!?]{1,40}){0,2}").fullmatch


def propose(profile: Profile) -> str:
    return "\n".join(filter(None, [_OPENING, _rules(profile, {}, "")]))


def propose_suite(profiles: Mapping[str, Profile], read: Callable[[str], Batches]) -> str:
    """A data set for each file. `read` gives a file's rows once more."""
    references = foreign_keys(profiles, read)
    datasets = (
        f"[[dataset]]\npath = {toml(file)}\n{_rules(profile, references[file], 'dataset.')}"
        for file, profile in profiles.items()
    )
    return "\n".join([_SUITE_OPENING, *datasets])


def _rules(profile: Profile, references: dict[str, str], prefix: str) -> str:
    first = next(iter(profile.fields), None)
    objects = {name for name, field in profile.fields.items() if field.type in ("object", "mixed")}
    # A rule on `a.b` would also reach into the object `a`, whose insides were not looked at.
    fields = {name: field for name, field in profile.fields.items() if objects.isdisjoint(dict(splits(name)))}
    required = [name for name, field in fields.items() if 0 < field.count == profile.rows]
    lists = {
        "columns": list(profile.fields) if profile.tabular else [],
        "min-rows": min(profile.rows, 1),
        "required": required,
        "unique": [
            name for name in required if (name == first or _names_a_key(name)) and _is_key(fields[name])
        ],
    }
    tables: dict[str, dict[str, Any]] = {
        "type": {name: field.type for name, field in fields.items() if field.type in TYPES},
        "in": {name: choices for name, field in fields.items() if (choices := _choices(field, profile.rows))},
        "references": references,
    }
    parts = ["".join(f"{key} = {toml(value)}\n" for key, value in lists.items() if value)]
    for key, table in tables.items():
        if table:
            parts.append(
                f"[{prefix}{key}]\n"
                + "".join(f"{toml_key(name)} = {toml(item)}\n" for name, item in table.items())
            )
    return "\n".join(filter(None, parts))


def _is_key(field: FieldProfile) -> bool:
    different = field.rising or field.frequencies.distinct == field.count
    return different and field.count > 1 and field.type in ("int", "text")


def _choices(field: FieldProfile, rows: int) -> list[str]:
    """The values of a field that has a few, each often enough for no others to be expected.

    One that is mostly blank, or that holds a phrase, is more likely free text.
    """
    distinct = field.frequencies.distinct
    if field.type != "text" or not distinct or distinct > min(_MOST_CHOICES, field.count / _ROWS_PER_CHOICE):
        return []
    values = [value for value, _ in field.frequencies.commonest(distinct)]
    return sorted(values) if 2 * field.count >= rows and all(map(_is_label, values)) else []
