"""The step of check, made from its files of rules and its options."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from gratum_cli.engine import Step
from gratum_cli.errors import UsageError
from gratum_cli.quality.baseline import ONLY, Baseline
from gratum_cli.quality.building import Builder
from gratum_cli.quality.gate import Gate
from gratum_cli.quality.plan import Data, Dataset, Entry, Plan, ReadText
from gratum_cli.quality.reporting import Reporting
from gratum_cli.quality.rules_file import RulesFile

__all__ = ["Baseline", "Builder", "Data", "Entry", "Reporting", "check_step"]


def check_step(
    paths: Sequence[str], entries: Iterable[Entry], given: Data, builder: Builder, reporting: Reporting
) -> Step:
    """The rules of these files, and then those of the entries, for the data that they name or are given."""
    plans = [_plan(path, given, builder.read) for path in dict.fromkeys(paths)]
    common = [*(entry for plan in plans for entry in plan.entries), *entries]
    datasets = [dataset for plan in plans for dataset in plan.datasets]
    reporting.validate(gives_rows=not datasets)
    if datasets:
        step = _suite_step(datasets, common, given, builder, reporting)
    else:
        step = Gate(_completed(Dataset(ONLY, given), common, (), builder.read), builder, reporting).step()
    schemas = (
        os.path.join(entry.folder, entry.value)
        for entry in chain(common, *(dataset.entries for dataset in datasets))
        if entry.key == "schema"
    )
    sources = [given, *(dataset.data for dataset in datasets), *builder.keys.sources]
    inputs = chain(paths, schemas, filter(None, [builder.baseline.path]), *(data.paths for data in sources))
    _spare(inputs, reporting)
    return step


def _spare(inputs: Iterable[str], reporting: Reporting) -> None:
    """A report is written whatever happens, so it must not be what the check reads."""
    read = _real(inputs) if reporting.files else set()
    for kind, file in reporting.files.items():
        if file != "-" and os.path.realpath(file) in read:
            raise UsageError(f"the check reads {file}, and --{kind} would replace it. Name another file.")


def _suite_step(
    datasets: Sequence[Dataset], common: Sequence[Entry], given: Data, builder: Builder, reporting: Reporting
) -> Step:
    from gratum_cli.quality.suite import Suite

    builder.named = {dataset.name: dataset.data for dataset in datasets}
    if len(builder.named) < len(datasets):
        raise UsageError("two data sets have the same name. Give each its own.")
    if given.pipeline:
        raise UsageError("these rules name their own data, so leave out --from.")
    datasets = [_completed(each, common, given.csv, builder.read) for each in datasets]
    chosen = _having(given.paths, datasets) if given.paths else datasets
    names = {dataset.name for dataset in chosen}
    return Suite(chosen, [each for each in datasets if each.name not in names], builder, reporting).step()


def _plan(path: str, given: Data, read: ReadText) -> Plan:
    text = read(path)
    if not text.strip():  # as a failed `describe --checks > FILE` leaves it
        raise UsageError(f"{path} is empty, so nothing would be checked.")
    if path.lower().endswith((".json", ".yaml", ".yml")) or text.lstrip().startswith("{"):
        from gratum_cli.quality.contracts import contract_plan

        return contract_plan(path, text, given, read)
    return RulesFile(path, text).plan()


def _completed(dataset: Dataset, common: Sequence[Entry], csv: Sequence[str], read: ReadText) -> Dataset:
    """With the rules for all data sets, and with each Table Schema replaced by the rules that it holds."""
    data, entries = dataset.data.with_options(csv), []
    for entry in (*common, *dataset.entries):
        if entry.key == "schema":
            from gratum_cli.quality.contracts import schema_entries

            entries += schema_entries(entry, data, read)
        else:
            entries.append(entry)
    return replace(dataset, data=data, entries=entries)


def _having(files: Sequence[str], datasets: Sequence[Dataset]) -> list[Dataset]:
    """The data sets that these files belong to."""
    wanted = {file: _real([file]) for file in files}
    own = [_real(dataset.data.paths) for dataset in datasets]
    for file, paths in wanted.items():
        if all(map(paths.isdisjoint, own)):
            raise UsageError(
                f"{file} belongs to none of the data sets. Add it, or give no FILE to check them all."
            )
    return [each for each, paths in zip(datasets, own) if not all(map(paths.isdisjoint, wanted.values()))]


def _real(paths: Iterable[str]) -> set[str]:
    return {os.path.realpath(file) for path in paths for file in glob.glob(path, recursive=True) or [path]}
