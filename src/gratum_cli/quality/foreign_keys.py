"""The foreign keys that some files seem to have: the names suggest one, and all of the values bear it out."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from gratum_cli.engine import Batches, column_keys
from gratum_cli.quality.profile import Profile


def foreign_keys(
    profiles: Mapping[str, Profile], read: Callable[[str], Batches]
) -> dict[str, dict[str, str]]:
    """For each file `{field: "FILE:FIELD"}`. It reads again only the files that have a candidate."""
    candidates = [
        (child, ours, parent, theirs)
        for parent, profile in profiles.items()
        for theirs in _possible_keys(profile)
        for child in profiles
        for ours, field in profiles[child].fields.items()
        if field.count
        and (child, ours) != (parent, theirs)
        and _suggests(child, ours, parent, theirs, profiles)
    ]

    @cache
    def keys(file: str) -> dict[str, set[Any]]:
        sides = (side for candidate in candidates for side in (candidate[:2], candidate[2:]))
        found: dict[str, set[Any]] = {field: set() for owner, field in sides if owner == file}
        for batch in read(file):
            for field, values in found.items():
                values.update(column_keys(batch.column(field)))
        return {field: values - {None} for field, values in found.items()}

    references: dict[str, dict[str, str]] = {file: {} for file in profiles}
    for child, ours, parent, theirs in candidates:
        known = keys(parent)[theirs]
        if len(known) == profiles[parent].rows and keys(child)[ours] <= known:
            references[child].setdefault(ours, f"{parent}:{theirs}")
    return references


def _possible_keys(profile: Profile) -> list[str]:
    return [
        name
        for name, field in profile.fields.items()
        if field.count == profile.rows
        and field.type in ("int", "text")
        and field.frequencies.distinct in (None, profile.rows)
    ]


def _suggests(child: str, ours: str, parent: str, theirs: str, profiles: Mapping[str, Profile]) -> bool:
    stem, own, other = _plain(os.path.basename(parent).partition(".")[0]), _plain(ours), _plain(theirs)
    nouns = {stem, stem.removesuffix("s"), stem.removesuffix("es"), re.sub("ies$", "y", stem)} - {""}
    is_first = theirs == next(iter(profiles[parent].fields))
    if any(own.endswith(noun + other) or (own == noun and is_first) for noun in nouns):
        return True  # customer_id or customer, for the id of customers.csv
    if own != other:
        return False
    # The same name: it tells whose key it is, or only one side could be a key. Two ids are no sign.
    is_own_key = ours in _possible_keys(profiles[child])
    return other.startswith(tuple(nouns)) or (is_first and not is_own_key and own != "id")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
