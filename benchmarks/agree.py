"""A fingerprint of a tool's output, the same for two tools whose rows agree."""

import csv
import hashlib
from contextlib import suppress

import msgspec

SAMPLE_ONE_IN = 37


def fingerprint(path, compare):
    """The number of rows, and a hash of a sample of them.

    `compare` is "rows" (JSON Lines, in order), "set" (in any order), "csv" or "bytes".
    """
    if compare == "bytes":
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    count, sample = 0, []
    with open(path, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file) if compare == "csv" else map(msgspec.json.decode, file):
            count += 1
            if int(float(row.get("id", 0))) % SAMPLE_ONE_IN == 0:
                sample.append(repr(_plain(row)))
    return count, hashlib.sha256("".join(sorted(sample) if compare == "set" else sample).encode()).hexdigest()


def _plain(value):
    """Tools differ in field order, in 12.0 against 12 or "12", in float noise, and in null against empty."""
    if isinstance(value, dict):
        return sorted((name, _plain(item)) for name, item in value.items() if item not in (None, ""))
    if isinstance(value, list):
        return list(map(_plain, value))
    with suppress(TypeError, ValueError):
        return f"{float(value) * (1 + 1e-11):.10g}"  # nudged off the ties, which noise rounds either way
    return value
