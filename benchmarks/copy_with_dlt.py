"""Copy the table orders of $DB into the schema copied, with dlt. The argument is its backend."""

import os
import sys
import tempfile

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
from dlt.sources.sql_database import sql_table

url, backend = os.environ["DB"], sys.argv[1]
with tempfile.TemporaryDirectory() as folder:
    os.environ["DLT_DATA_DIR"] = folder
    pipeline = dlt.pipeline("copy", folder, destination=dlt.destinations.postgres(url), dataset_name="copied")
    assert not pipeline.run_context.runtime_config.dlthub_telemetry
    source = sql_table(url.replace("postgresql:", "postgresql+psycopg2:"), "orders", backend=backend)
    pipeline.run(source, loader_file_format="csv")  # so that it uses COPY
