"""s3:// against a real server, and against a stand-in for what that server never does."""

import gzip
import io
import os
import random
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from servers.s3 import SECRET
from servers.web import Reply, in_turn
from support import gratum, jsonl, parse, rows, shell

from gratum_cli.locations.s3 import download, upload
from gratum_cli.locations.s3.client import client

ROWS = [{"id": n, "city": ["Köln", "a/b c", "50%"][n % 3]} for n in range(1, 10)]
MANY = b"".join(b'{"id":%d,"text":"%s"}\n' % (n, b"x" * 1000) for n in range(20_000))


def failure(*words, stdin=""):
    result = gratum(*words, stdin=stdin)
    assert result.status == 1 and SECRET not in result.stderr, result.stderr
    return " ".join(result.stderr.split())


def before_each(operation, action):
    client().meta.events.register(
        f"before-parameter-build.s3.{operation}", lambda params, **_: action(params)
    )


@pytest.mark.parametrize("ending", ["csv", "jsonl.gz", "parquet", "xlsx", "json.zst", "parquet.gz"])
def test_what_is_saved_is_read_back(bucket, ending):
    key = f"a b/50% ü+#&.{ending}"
    rows("save", f"{bucket.url}/{key}", stdin=ROWS)
    assert (bucket.keys(), bucket.uploads()) == ([key], [])
    assert rows("read", f"{bucket.url}/{key}") == ROWS


def test_a_large_object_goes_in_parts_and_comes_in_ranges(bucket):
    rows("save", f"{bucket.url}/a.jsonl", stdin=MANY)
    assert bucket.get("a.jsonl") == MANY
    assert gratum("jsonl", f"{bucket.url}/a.jsonl").stdout.encode() == MANY


@pytest.mark.parametrize("size", [0, 1, 15, 16, 17, 39, 40, 41, 200])
def test_sizes_around_the_ends_of_ranges(bucket, monkeypatch, size):
    monkeypatch.setattr(download, "_HEAD_BYTES", 16)
    monkeypatch.setattr(download, "_RANGE_BYTES", 24)
    text = "".join(random.Random(size).choices("abcdef", k=size))
    bucket.put("a.txt", text.encode())
    assert [row["line"] for row in rows("lines", f"{bucket.url}/a.txt")] == [text] * bool(size)


def test_no_rows_make_an_empty_object_but_replace_no_data(bucket):
    url = f"{bucket.url}/a.jsonl"
    for _ in range(2):
        rows("save", url)
    assert bucket.get("a.jsonl") == b""
    rows("save", url, stdin=ROWS)
    assert "--allow-empty" in failure("save", url)
    rows("save", url, "--append", stdin=ROWS)
    assert rows("read", url) == ROWS * 2


def test_globs_match_as_on_a_disk(bucket):
    keys = ["a.csv", "b.csv", ".c.csv", "in/d.csv", "in/deep/e.csv", "in/.git/f.csv", "inn/g.csv", "x[1].csv"]
    for key in keys:
        bucket.put(key, f"key\n{key}\n".encode())
        Path(key).parent.mkdir(parents=True, exist_ok=True)
        Path(key).write_bytes(bucket.get(key))
    bucket.put("marker/", b"")
    for glob in [
        "*.csv",
        "?.csv",
        "**/*.csv",
        "in/**",
        "in*/*.csv",
        "*/*/*",
        "[ab].csv",
        ".*.csv",
        "x[1].csv",
    ]:
        assert rows("csv", f"{bucket.url}/{glob}") == rows("csv", glob), glob
    for words in [
        [""],
        ["in"],
        ["in/"],
        ["in", "--no-recursive"],
        ["in*"],
        ["a.csv"],
        ["", "--glob", "in/*"],
    ]:
        here = [
            (f"{bucket.url}/{row['path']}", row["size"]) for row in rows("files", words[0] or ".", *words[1:])
        ]
        there = rows("files", f"{bucket.url}/{words[0]}", *words[1:])
        assert [(row["path"], row["size"]) for row in there] == here, words
    assert "no file matches" in failure("csv", f"{bucket.url}/*.tsv")
    assert "no file matches" in failure("files", f"{bucket.url}/*.tsv")
    assert rows("files", f"{bucket.url}/emptied") == []


def test_a_listing_of_several_pages(bucket):
    before_each("ListObjectsV2", lambda params: params.update(MaxKeys=2))
    for row in ROWS:
        bucket.put(f"{row['id']}.jsonl", jsonl([row]).encode())
    assert rows("read", f"{bucket.url}/*.jsonl") == ROWS


def test_an_archive_in_an_object(bucket):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.jsonl", jsonl(ROWS))
    bucket.put("a.zip", packed.getvalue())
    assert rows("read", f"{bucket.url}/a.zip::*.jsonl") == ROWS


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_data_set_is_saved_replaced_and_appended_to(bucket, format):
    lake, options = f"{bucket.url}/lake", ["--format", format, "--partition-by", "city"]

    def ids():
        return sorted((row["id"], row["city"]) for row in rows(format, lake))

    rows("save", lake, *options, stdin=ROWS)
    rows("save", "lake", *options, stdin=ROWS)
    assert bucket.keys() == sorted(path.as_posix() for path in Path("lake").rglob("*.*"))
    rows("save", lake, *options, "--append", stdin=ROWS)
    assert ids() == sorted((row["id"], row["city"]) for row in ROWS * 2)
    rows("save", lake, *options, stdin=[{"id": 0, "city": "Köln"}])
    assert [key for key, city in ids() if city == "Köln"] == [0] and len(ids()) == 13
    assert bucket.uploads() == []


def test_a_data_set_keeps_the_type_of_its_partitions(bucket):
    rows(
        "save",
        f"{bucket.url}/lake",
        "--format",
        "parquet",
        "--partition-by",
        "zip",
        stdin=[{"n": 1, "zip": "7"}],
    )
    assert rows("parquet", f"{bucket.url}/lake/") == [{"n": 1, "zip": "7"}]


def test_parquet_is_read_by_ranges(bucket):
    noise = random.Random(1)
    table = pa.table({"id": range(8000), "text": [noise.randbytes(1000).hex() for _ in range(8000)]})
    pq.write_table(table, file := io.BytesIO(), row_group_size=500)
    bucket.put("a.parquet", file.getvalue())
    asked = []
    before_each("GetObject", lambda params: asked.append(params["Range"].removeprefix("bytes=").split("-")))
    assert [row["id"] for row in rows("run", f"parquet {bucket.url}/a.parquet | limit 2")] == [0, 1]
    assert sum(int(end) - int(start) for start, end in asked) < file.tell() / 4
    assert rows("parquet", f"{bucket.url}/a.parquet") == table.to_pylist()


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
@pytest.mark.parametrize("change", ["replaced", "removed"])
def test_an_object_that_changes_while_it_is_read_fails(bucket, monkeypatch, name, change):
    rows("save", url := f"{bucket.url}/{name}", stdin=ROWS)
    monkeypatch.setattr(download, "_HEAD_BYTES", 32)

    def interfere(params):
        if "IfMatch" in params and change == "replaced":
            bucket.put(name, bytes(2000))
        elif "IfMatch" in params:
            bucket.client.delete_object(Bucket=bucket.name, Key=name)

    before_each("GetObject", interfere)
    assert "was replaced or removed while it was read" in failure("run", f"read {url} | save out.jsonl")
    assert os.listdir() == []


@pytest.mark.parametrize("was_there", [True, False])
def test_a_save_never_overwrites_what_came_meanwhile(bucket, was_there):
    if was_there:
        bucket.put("a.csv", b"id\n1\n")
    before_each("CompleteMultipartUpload", lambda _: bucket.put("a.csv", b"id\n1\n2\n"))
    assert "changed it meanwhile" in failure("save", f"{bucket.url}/a.csv", "--append", stdin=[{"id": 3}])
    assert (bucket.get("a.csv"), bucket.uploads()) == (b"id\n1\n2\n", [])


def test_two_steps_cannot_write_one_object(bucket):
    url = f"{bucket.url}/a.csv"
    assert "another step is writing" in failure("run", f"range 2 | exchange 'range 1 | save {url}'")
    assert (bucket.keys(), bucket.uploads()) == ([], [])


def test_a_failure_leaves_the_old_object_and_no_upload(bucket):
    bucket.put("a.jsonl", b"{}\n")
    begun = []
    before_each("UploadPart", begun.append)
    failure("run", f"check --max-rows 19999 | save {bucket.url}/a.jsonl", stdin=MANY)
    assert begun and (bucket.get("a.jsonl"), bucket.uploads()) == (b"{}\n", [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_upload(bucket, number):
    with subprocess.Popen(["gratum", "save", f"{bucket.url}/a.jsonl"], stdin=subprocess.PIPE) as save:
        save.stdin.write(MANY)
        save.stdin.flush()
        while not bucket.uploads():
            assert save.poll() is None
            time.sleep(0.01)
        assert bucket.keys() == []
        save.send_signal(number)
        assert save.wait(60)
    assert (bucket.keys(), bucket.uploads()) == ([], [])


def test_parts_grow_so_that_their_number_suffices(bucket, monkeypatch):
    monkeypatch.setattr(upload, "_PART_BYTES", 5 * 2**20)
    monkeypatch.setattr(upload, "_PARTS_OF_A_SIZE", 1)
    sizes = {}
    before_each("UploadPart", lambda params: sizes.update({params["PartNumber"]: len(params["Body"]) >> 20}))
    rows("save", f"{bucket.url}/a.jsonl", stdin=MANY)
    assert (sizes, bucket.get("a.jsonl")) == ({1: 5, 2: 10, 3: 4}, MANY)


def test_rejects_go_to_an_object(bucket):
    assert rows("as-int", "n", "--rejects", f"{bucket.url}/bad.jsonl.gz", stdin=[{"n": "1"}, {"n": "x"}]) == [
        {"n": 1}
    ]
    assert [row["n"] for row in parse(gzip.decompress(bucket.get("bad.jsonl.gz")).decode())] == ["x"]


def test_a_shell_pipe_keeps_the_rejects_that_it_replaces(bucket):
    rows("save", url := f"{bucket.url}/bad.jsonl", stdin=[{"n": "1"}, {"n": "x"}])
    old = bucket.get("bad.jsonl")
    shell(f"gratum jsonl {url} | gratum as-int n --rejects {url} | gratum check --min-rows 5")
    assert (bucket.get("bad.jsonl~"), [row["n"] for row in rows("jsonl", url)]) == (old, ["x"])


@pytest.mark.parametrize("jobs", ["1", "4"])
def test_exchange_reads_and_saves_objects(bucket, jobs):
    for row in ROWS:
        bucket.put(f"in/{row['id']} [x]*.jsonl", jsonl([row]).encode())
    job = f"files {bucket.url}/in | exchange -j {jobs} 'read {{path}} | save {bucket.url}/out/{{name}}' | go"
    result = shell(f'gratum run "{job}" && gratum read "{bucket.url}/out/*"')
    assert (result.status, result.rows) == (0, ROWS), result.stderr


@pytest.mark.parametrize("done", ["{}/in/done", "in/done", "/in/done/"])
def test_an_inbox(bucket, done):
    done = done.format(bucket.url)
    job = (
        f"files {bucket.url}/in {{}} | exchange --isolate 'csv {{{{path}}}} | load t.db t' | move {done} | go"
    )
    for number in (1, 2):
        bucket.put("in/a b.csv", b"id\n%d\n" % number)
        rows("run", job.format("--older-than '5 minutes'"))
        assert bucket.keys()[0] == "in/a b.csv"
        for _ in range(2):
            rows("run", job.format(""))
    assert bucket.keys() == ["in/done/a b-2.csv", "in/done/a b.csv"]
    assert bucket.get("in/done/a b.csv") == b"id\n1\n"
    assert rows("sql", "t.db", "SELECT id FROM t") == [{"id": 1}, {"id": 2}]


def test_a_move_to_another_bucket_or_to_the_same_place(bucket):
    rows("save", f"{bucket.url}/in/a.csv", stdin=[{"id": 1}])
    file = [{"path": f"{bucket.url}/in/a.csv"}]
    rows("move", "in", stdin=file)
    assert bucket.keys() == ["in/a.csv"]
    rows("move", f"s3://ready/{bucket.name}", stdin=file)
    assert (bucket.keys(), rows("csv", f"s3://ready/{bucket.name}/a.csv")) == ([], [{"id": 1}])
    assert "no such object" in failure("move", "done", stdin=file)


def test_an_object_too_large_for_one_copy_is_moved(bucket, monkeypatch):
    monkeypatch.setattr("gratum_cli.locations.s3.moving._ONE_COPY_BYTES", 0)
    bucket.put("a.jsonl", MANY)
    rows("move", "done", stdin=[{"path": f"{bucket.url}/a.jsonl"}])
    assert (bucket.keys(), bucket.get("done/a.jsonl")) == (["done/a.jsonl"], MANY)


@pytest.mark.parametrize("operation", ["CopyObject", "DeleteObject"])
def test_a_move_keeps_an_upload_that_came_meanwhile(bucket, operation):
    bucket.put("a.csv", b"old")
    before_each(operation, lambda _: bucket.put("a.csv", b"new"))
    assert "changed it meanwhile" in failure("move", "done", stdin=[{"path": f"{bucket.url}/a.csv"}])
    assert bucket.get("a.csv") == b"new"


@pytest.mark.parametrize(
    ("words", "variables", "cause"),
    [
        ("csv {}/a.csv", {}, "no such object"),
        ("csv {}-not/a.csv", {}, "no such bucket"),
        ("files {}-not", {}, "no such bucket"),
        ("save {}-not/a.csv", {}, "no such bucket"),
        ("save {}/in/ --format csv", {}, "is a folder"),
        ("csv s3:///a.csv", {}, "names no bucket"),
        (f"csv s3://dummy:{SECRET}@ready/a.csv", {}, "names no bucket"),
        ("csv {}/a.csv", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "secret key is wrong"),
        ("save {}/a.csv", {"AWS_ACCESS_KEY_ID": "wrong"}, "does not know the access key"),
        ("save {}/a.csv", {"AWS_ACCESS_KEY_ID": "reader"}, "AccessDenied"),
        ("csv {}/a.csv", {"AWS_ACCESS_KEY_ID": ""}, "there are no credentials"),
        ("csv {}/a.csv", {"AWS_PROFILE": "absent"}, "(absent) could not be found"),
        ("csv {}/a.csv", {"AWS_ENDPOINT_URL": "no url"}, "Invalid endpoint"),
    ],
)
def test_a_failure_names_its_cause(bucket, monkeypatch, words, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert cause in failure(*words.format(bucket.url).split(), stdin=ROWS)


def test_a_server_that_is_down(home, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    assert 'Could not connect to the endpoint URL: "http://127.0.0.1:' in failure("csv", "s3://ready/a.csv")


def test_a_profile_that_may_only_write(bucket, monkeypatch):
    Path("keys").write_text(f"[drop]\naws_access_key_id = writer\naws_secret_access_key = {SECRET}\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "keys")
    monkeypatch.setenv("AWS_PROFILE", "drop")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    rows("save", f"{bucket.url}/a.jsonl", stdin=ROWS)
    assert parse(bucket.get("a.jsonl").decode()) == ROWS
    assert "AccessDenied" in failure("read", f"{bucket.url}/a.jsonl")


@pytest.fixture
def stand_in(web, home, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", web.url)
    return web


def part_of(data, start, size, version="1", **more):
    headers = {"ETag": version, "Content-Range": f"bytes {start}-{start + len(data) - 1}/{size}"}
    return Reply(data, status=206, headers=headers, **more)


def test_an_answer_that_breaks_off_is_asked_for_again(stand_in):
    whole, cut = part_of(b"id\n12\n", 0, 6), part_of(b"id\n12\n", 0, 6, cut_at=4)
    stand_in.routes |= {"/top/a.csv": in_turn(cut, whole), "/top/b.csv": cut}
    assert rows("csv", "s3://top/a.csv") == [{"id": 12}]
    assert "cannot read s3://top/b.csv" in failure("csv", "s3://top/b.csv")


@pytest.mark.parametrize(
    ("second", "cause"),
    [(part_of(b"2\n", 4, 6, "2"), "replaced"), (part_of(b"id\n12\n", 0, 6), "other bytes")],
)
def test_a_server_that_ignores_a_condition_or_a_range(stand_in, monkeypatch, second, cause):
    monkeypatch.setattr(download, "_HEAD_BYTES", 4)
    stand_in.routes["/top/a.csv"] = in_turn(part_of(b"id\n1", 0, 6), second)
    assert cause in failure("csv", "s3://top/a.csv")


def test_a_server_that_has_no_conditional_writes(stand_in):
    def answer(request):
        if request.method == "GET":
            return Reply("<Error><Code>NoSuchKey</Code></Error>", status=404)
        if "if-none-match" in request.headers:
            return Reply("<Error><Code>NotImplemented</Code></Error>", status=501)
        return Reply("<Result><UploadId>1</UploadId></Result>", headers={"ETag": "1"})

    stand_in.routes["/top/a.csv"] = answer
    rows("save", "s3://top/a.csv", stdin=ROWS)
    assert [request.method for request in stand_in.requests] == ["GET", "POST", "PUT", "POST", "POST"]


def test_a_value_is_filled_into_a_key_as_it_is(bucket):
    row = {"name": "10:00 [ü]+%41*"}
    rows("exchange", f"range 1 | save {bucket.url}/o/{{name}}.csv", stdin=[row])
    assert bucket.keys() == [f"o/{row['name']}.csv"]
    assert rows("exchange", f"csv {bucket.url}/o/{{name}}.csv", stdin=[row]) == [{"i": 1}]
    assert rows("run", f"csv {bucket.url}/*/{{name}}.csv", "--var", f"name={row['name']}") == [{"i": 1}]
    assert gratum("exchange", f"range 1 | save {bucket.url}/o/{{name}}", stdin=[{"name": "../x.csv"}]).status


def test_an_unknown_scheme_is_not_taken_for_a_missing_file():
    result = gratum("csv", "nosuch://bucket/a.csv")
    assert result.status == 1 and "s3://" in result.stderr
