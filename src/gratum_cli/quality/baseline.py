"""The values of the last good run, which `before()` compares with."""

import os
from collections.abc import Iterable
from typing import Any

import msgspec

from gratum_cli.engine import Context, redact
from gratum_cli.errors import UsageError
from gratum_cli.locations import literal, open_output
from gratum_cli.quality.plan import ReadText
from gratum_cli.quality.report import Report
from gratum_cli.values import decode, encode

VERSION = 1
ONLY = "input"  # the name of the data set where there is no suite


class Baseline:
    def __init__(self, path: str | None, updates: bool, read: ReadText) -> None:
        if updates and not path:
            raise UsageError("--update-baseline needs --baseline FILE.")
        if path and (path == "-" or "://" in path):
            raise UsageError("--baseline takes the path of a file on this machine.")
        self.path, self._updates = path and literal(path), updates
        self._datasets: dict[str, dict[str, Any]] = {}
        if self.path and os.path.exists(self.path):
            self._datasets = _parsed(read(self.path), self.path)

    def values(self, dataset: str) -> dict[str, Any]:
        """By the text of each aggregate."""
        return self._datasets.get(redact(dataset), {})

    def update(self, reports: Iterable[Report], ctx: Context) -> None:
        """Stage the new values. Those of other data sets and rules stay."""
        if not (self._updates and self.path):
            return
        for report in reports:
            if report.measured:
                self._datasets[redact(report.dataset)] = self.values(report.dataset) | report.measured
        output = open_output(self.path, ctx)
        document = encode({"version": VERSION, "datasets": self._datasets})
        output.stream.write(msgspec.json.format(document) + b"\n")
        output.finish()


def _parsed(text: str, path: str) -> dict[str, dict[str, Any]]:
    try:
        document = decode(text.encode())
    except msgspec.DecodeError:
        document = None
    version, datasets = map((document if type(document) is dict else {}).get, ("version", "datasets"))
    if type(version) is int and version > VERSION:
        raise UsageError(
            f"{path} is a baseline of version {version}, and this gratum reads version {VERSION}. "
            "Upgrade gratum, or give --baseline another file."
        )
    if (
        version != VERSION
        or type(datasets) is not dict
        or any(type(v) is not dict for v in datasets.values())
    ):
        raise UsageError(
            f"{path} is no baseline of gratum check. Remove it, or give --baseline another file."
        )
    return datasets
