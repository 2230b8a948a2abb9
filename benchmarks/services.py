"""The jobs that need a database or a server, which is started on loopback as in the tests."""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from job import Job

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from servers import databases, s3, sshd, web


def database(start, program):
    @contextmanager
    def serve():
        if not databases.find(program):
            raise FileNotFoundError(f"no {program}")
        with start() as url:
            yield {"DB": url}

    return serve


@contextmanager
def sftp_server():
    if not sshd.SSHD:
        raise FileNotFoundError("no sshd")
    with tempfile.TemporaryDirectory() as folder, sshd.ssh_server(folder) as server:
        yield server.env | {"REMOTE": server.url(Path.cwd())}


@contextmanager
def s3_server():
    if not databases.find("weed"):
        raise FileNotFoundError("no weed")
    with s3.seaweedfs() as endpoint:
        yield s3.environment(endpoint) | {"AWS_ENDPOINT_URL_S3": endpoint, "no_proxy": s3.HOST}


@contextmanager
def slow_api():
    def answer(request):
        time.sleep(0.1)
        return {"id": int(request.query["id"])}

    with web.web_server({"/item": answer, "/rows": {}}) as server:
        yield {"API": server.url}


POSTGRES, MARIADB = database(databases.postgres, "initdb"), database(databases.mariadb, "mariadbd")
TABLE = "id bigint, day date, customer bigint, sku text, city text, status text, qty bigint, amount numeric, gift text, note text"
TOTALS = "'SELECT count(*) AS n, sum(qty) AS qty, max(sku) AS sku FROM orders'"
COUNTING = {
    "SQLite": ("sqlite://", "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT $ROWS) SELECT i, 'row ' || i AS name FROM s", {}),
    "PostgreSQL": ("$DB", "SELECT generate_series(1, $ROWS) AS i, 'some text' AS name", {"server": POSTGRES}),
    "MariaDB": ("$DB", "SELECT seq AS i, concat('row ', seq) AS name FROM seq_1_to_$ROWS", {"server": MARIADB}),
}  # fmt: skip
# Also run before a save, since the first large upload to a new server is slow.
UPLOAD = """python -c 'import boto3; boto3.client("s3").upload_file("@orders.jsonl", "ready", "a.jsonl")'"""
DOWNLOAD = """python -c 'import boto3; boto3.client("s3").download_file("ready", "a.jsonl", "copy")'"""
# dlt has a virtual environment of its own, and runs in the Python beside its command.
DLT = f"""$(dirname "$(realpath "$(command -v dlt)")")/python '{Path(__file__).resolve().with_name("copy_with_dlt.py")}'"""
SOURCE = rf"psql $DB -c 'DROP SCHEMA IF EXISTS copied CASCADE; CREATE SCHEMA copied; DROP TABLE IF EXISTS orders; CREATE TABLE orders ({TABLE})' -c '\copy orders FROM @orders.csv csv header'"
REQUESTS = 'gratum range $ROWS | gratum exchange "http $API/item?id={{i}}" -j {}'

JOBS = [
    Job("load into SQLite", "gratum load out.db orders < @orders.jsonl", {"sqlite-utils": "sqlite-utils insert out.db orders @orders.jsonl --nl"}, before="rm -f out.db", result=f"gratum sql out.db {TOTALS}"),
    Job("load into PostgreSQL", "gratum load $DB orders < @orders.jsonl", {"psql": r"psql $DB -c '\copy orders FROM @orders.csv csv header'"}, before=f"psql $DB -c 'DROP TABLE IF EXISTS orders; CREATE TABLE orders ({TABLE})'", result=f"gratum sql $DB {TOTALS}", server=POSTGRES),
    Job("copy from PostgreSQL to PostgreSQL", "gratum run \"sql $DB 'SELECT * FROM orders' | load $DB copied.orders\"", {f"dlt with {backend}": f"{DLT} {backend}" for backend in ("sqlalchemy", "pyarrow", "connectorx")}, before=SOURCE, result=f"gratum sql $DB {TOTALS.replace('orders', 'copied.orders')}", server=POSTGRES),
    *(Job(f"sql from {name}{label}", f'gratum sql {url} "{query}" {end}', rows=5_000_000, compare=None, **details)
      for name, (url, query, details) in COUNTING.items()
      for label, end in (("", ""), (", first row", "| head -1"))),
    Job("post, 1,000 rows in a request", "gratum post $API/rows --batch 1000 < @orders.jsonl", {"jq and curl": "split -l 1000 --filter 'jq -sc . | curl -s --data-binary @- $API/rows' @orders.jsonl"}, rows=200_000, compare=None, server=slow_api),
    Job("read 200 MB over SFTP", "gratum jsonl $REMOTE/@orders.jsonl > copy", {"sftp": "sftp -q -F $GRATUM_SSH_CONFIG test:$PWD/@orders.jsonl copy"}, rows=1_250_000, before="rm -f copy", result="cat copy", compare="bytes", server=sftp_server),
    Job("read 200 MB from S3", "gratum jsonl s3://ready/a.jsonl > copy", {"python with boto3": DOWNLOAD, "gratum from a pipe": "cat @orders.jsonl | gratum jsonl > copy"}, rows=1_250_000, before=f"rm -f copy; {UPLOAD}", result="cat copy", compare="bytes", server=s3_server),
    Job("save 200 MB to S3", "gratum save s3://ready/a.jsonl < @orders.jsonl", {"python with boto3": UPLOAD}, rows=1_250_000, before=UPLOAD, result=f"{DOWNLOAD}; cat copy", compare="bytes", server=s3_server),
]  # fmt: skip
EXCHANGE = Job(
    "exchange -j 16, requests of 100 ms",
    REQUESTS.format(16),
    {"gratum -j 1": REQUESTS.format(1)},
    rows=200,
    server=slow_api,
)
