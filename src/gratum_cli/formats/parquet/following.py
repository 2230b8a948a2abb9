"""The schema of a Parquet file, for more files like it."""

import pyarrow as pa
import pyarrow.parquet as pq

from gratum_cli.engine import Context
from gratum_cli.errors import Failure
from gratum_cli.formats.parquet.types import of_schema
from gratum_cli.formats.writers import WriteOptions
from gratum_cli.locations import open_input
from gratum_cli.locations.chunks import as_seekable


def like(location: str, options: WriteOptions, ctx: Context) -> WriteOptions:
    with open_input(location, ctx) as stream, as_seekable(stream, location) as file:
        try:
            types = of_schema(pq.read_schema(file))
        except pa.ArrowException as error:
            raise Failure(f"{location} is cut off, corrupt or not Parquet.") from error
    return options._replace(columns=list(types), types=types)
