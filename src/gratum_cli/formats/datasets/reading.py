"""Reading a folder as one table, with the fields that the names of its folders hold."""

from collections.abc import Iterable, Iterator
from typing import Any

from gratum_cli.engine import Batch, Context
from gratum_cli.errors import Failure
from gratum_cli.formats import Format, extension_of, format_of
from gratum_cli.formats.datasets.contents import Contents, File, value_of


class Partitions:
    """Those of all the data sets that one command reads."""

    def __init__(self) -> None:
        self._fields: dict[str, dict[str, Any]] = {}  # of each file

    def files(self, folder: str, format: Format | None, ctx: Context) -> list[str]:
        """It has none unless it is a data set. A folder of Parquet files is one, even without partitions."""
        try:
            contents = Contents(folder, ctx)
        except Failure:
            if folder.endswith("/") or "://" not in folder:
                raise
            return []  # it may be a file on a server that lists nothing
        if not (contents.fields or (format and format.surveyor)):
            return []
        files = [file for file in contents.files if _is_data(file, format)]
        if files and (skipped := [file.location for file in contents.files if not _is_data(file, format)]):
            ctx.note(f"skipped {len(skipped):,} of the files in {folder}, such as {skipped[0]}")
        for file in files:
            self._fields[file.location] = {
                field: value_of(file.partition.get(field), contents.types.get(field))
                for field in contents.fields
            }
        ctx.reading.add_types(contents.types)
        return [file.location for file in files]

    def added(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """A file that holds a partition field itself keeps its own values."""
        for batch in batches:
            fields = self._fields.get(batch.origin or "", {})
            yield batch.set(
                {name: [value] * len(batch) for name, value in fields.items() if not batch.has(name)}
            )


def _is_data(file: File, format: Format | None) -> bool:
    if not (format and extension_of(file.name)):  # Hive gives its files no extension
        return bool(file.partition)
    if not (found := format_of(file.name)):
        return False
    return found is format or (found.delimited and format.delimited) or (found.json and format.json)
