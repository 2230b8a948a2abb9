"""The examples that test_docs leaves out: sh blocks, help that names a server, and tables of commands.

An example's hosts are placeholders. Each is replaced by a server on loopback before anything runs.
"""

import csv
import datetime
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from crashing import kill_and_rerun
from servers.web import Reply, in_turn
from support import EXAMPLES, ROOT, gratum, need, rows, shell

from gratum_cli.cli.reference import pages

DOCS = ROOT / "docs"
LEFT_OUT_OF_TEST_DOCS = re.compile(r"://|example\.com|gratum ssh")
HOST = re.compile(
    r"://|example\.\w+|localhost|\d+(\.\d+){3}|\w@\w|--cluster|(?<![\w.-])(ssh|http|mongo)\s++(?!OURS)"
)
TOKEN, PASSPHRASE = "a-token", "a passphrase"


def blocks(text):
    return [block for block in re.findall(r"^```sh\n(.*?)^```", text, re.S | re.M) if "gratum " in block]


def sections(name):
    return re.split(r"^## ", (DOCS / name).read_text(encoding="utf-8"), flags=re.M)[1:]


def recipe(title):
    (block,) = [
        block
        for section in sections("recipes.md")
        if title in section.splitlines()[0]
        for block in blocks(section)
    ]
    return block


def records(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def examples(home, monkeypatch):
    """A copy of examples/, an empty home folder and no proxy."""
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    Path("users.csv").write_text("id\n1\n2\n")
    monkeypatch.setenv("TOKEN", TOKEN)
    monkeypatch.setenv("SECRET", "a-secret")
    monkeypatch.setenv("PASSPHRASE", PASSPHRASE)


def page_of_orders(request):
    """Five orders, in pages that overlap by one."""
    if request.headers.get("authorization") != f"Bearer {TOKEN}":
        return Reply(status=401)
    first = int(request.query.get("after", 1))
    orders = [
        {"id": n, "created": 86400 * n, "customer": {"city": "Köln"} if n % 2 else None, "total": "12.50"}
        for n in range(first, first + 3)
    ]
    return {"data": orders, "meta": {"next_cursor": "3" if first == 1 else None}}


@pytest.fixture
def web(web):
    items = [{"id": 1}, {"id": 2}]
    routes = {"/orders": {"items": items, "data": {"items": items}}, "/v2/orders": page_of_orders}
    routes["/token"] = {"access_token": TOKEN}
    web.routes |= routes | {f"/users/{item['id']}": item for item in items}
    return web


@pytest.fixture
def remote(sshd, tmp_path_factory):
    """The folder that stands for both the root and the home of the SFTP server."""
    folder = tmp_path_factory.mktemp("remote")
    (folder / "outbox").mkdir()
    for name in ("orders.csv", "recipes/prices.xlsx"):
        shutil.copy(name, folder / "outbox")
    return folder


@pytest.fixture
def stocked_bucket(bucket):
    bucket.put("inbox/orders.csv", Path("orders.csv").read_bytes())
    return bucket


@pytest.fixture(scope="module")
def mongo(mongo_server):
    import pymongo

    with pymongo.MongoClient(mongo_server) as client:
        client.shop.orders.insert_one({"id": 1, "day": datetime.datetime(2024, 3, 2), "amount": 600})
    return mongo_server


@pytest.fixture
def pgp_files():
    """A key pair that GnuPG made, and a file encrypted for it."""
    need(shutil.which("gpg"), "GnuPG")
    # Not under pytest's folder: the path of the agent's socket must be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        Path(home, "gpg-agent.conf").write_text("s2k-count 65536\n")
        Path("inbox").mkdir()
        gpg = ["gpg", "--homedir", home, "--batch", "--pinentry-mode", "loopback", "--passphrase", PASSPHRASE]
        try:
            for words in (
                "--quick-gen-key partner future-default default never",
                "-a -o partner.asc --export",
                "-a -o secret.asc --export-secret-keys",
                "-o inbox/orders.csv.gpg -r partner -e orders.csv",
            ):
                subprocess.run([*gpg, *words.split()], check=True, capture_output=True)
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "all"], check=False)


# A placeholder, and its replacement. `get` gives a fixture, so only the servers that are named get started.
PLACEHOLDERS = {
    r"https://api\.example\.com/": lambda get: get("web").url + "/",
    r"sftp://(\w+@)?files\.example\.com/(~/)?": lambda get: get("sshd").url(get("remote")) + "/",
    r"\w+@files\.example\.com:": lambda get: (
        f"--port {get('sshd').port} " + shlex.quote(f"{get('sshd').user}@127.0.0.1:{get('remote')}/")
    ),
    r"postgresql://\w+@db\.example\.com/shop\b": lambda get: shlex.quote(get("postgres_server")),
    r"s3://example-bucket/": lambda get: get("stocked_bucket").url + "/",
    r"mongodb://localhost/shop\b": lambda get: shlex.quote(get("mongo")),
}


def on_loopback(script, get):
    """The script with our servers for its placeholders. It fails if any other host is named."""
    rest = script
    for placeholder, replacement in PLACEHOLDERS.items():
        if re.search(placeholder, rest):
            script = re.sub(placeholder, replacement(get).replace("\\", r"\\"), script)
            rest = re.sub(placeholder, "OURS/", rest)
    assert not HOST.search(rest), f"this names a host that no test server stands for: {rest}"
    for job in [*Path().rglob("*.gratum"), *Path().rglob("*.toml")]:
        assert not HOST.search(job.read_text(encoding="utf-8")), f"{job} names a host"
    return script


@pytest.fixture
def run(request):
    def run(script):
        script = on_loopback(script, request.getfixturevalue)
        if "-pgp" in script:
            request.getfixturevalue("pgp_files")
        return shell(script)

    return run


@pytest.mark.parametrize(
    "script",
    [
        "gratum http https://other.example.com/orders",
        "gratum ssh backup:outbox",
        "gratum ssh --glob '*' backup:outbox",
        "gratum mongo mongodb://localhost/other orders",
        "gratum sql postgresql:///shop 'SELECT 1'",
        "gratum filter --cluster scheduler:8786 true",
    ],
)
def test_an_unknown_host_is_refused(script):
    with pytest.raises(AssertionError, match="names a host"):
        on_loopback(script, get=None)


SCRIPTS = {
    f"{path.name}-{number}": block
    for path in sorted(DOCS.glob("*.md"))
    if path.name not in ("commands.md", "performance.md", "recipes.md")
    for number, block in enumerate(blocks(path.read_text(encoding="utf-8")), 1)
} | {page.name: page.example for page in pages.all_pages() if LEFT_OUT_OF_TEST_DOCS.search(page.example)}


@pytest.mark.parametrize("name", SCRIPTS)
def test_an_example_works_and_every_step_has_rows(name, run):
    result = run(f"set -e -o pipefail\n{SCRIPTS[name]}")
    assert result.status == 0, result.stderr
    assert "==> " in result.stderr and "  loaded 0 " not in result.stderr, result.stderr


def test_each_recipe_in_a_sh_block_has_a_test_below():
    found = blocks((DOCS / "recipes.md").read_text(encoding="utf-8"))
    assert found == [
        recipe("workbook"),
        recipe("paged API"),
        recipe("CI"),
        recipe("inbox"),
        recipe("S3"),
        recipe("tail"),
    ]


def test_the_workbook_recipe(run, postgres_server):
    script = recipe("workbook")
    for _ in range(2):
        result = run(script)
        assert result.status == 0, result.stderr
    table = rows("sql", postgres_server, "SELECT * FROM prices ORDER BY sku")
    assert [row["sku"] for row in table] == [f"{n:05}" for n in range(1, 41) if n not in (13, 27)]
    assert list(table[1].values()) == ["00002", "Bolts", 1204.5, "2024-03-04", True]
    assert [(row["sku"], row["rejectionStep"]) for row in records("quarantine.csv")] == [
        ("00013", "as-double unit_price"),
        ("00027", "as-date valid_from"),
    ]

    rows("sql", postgres_server, "DELETE FROM prices")
    assert run(script.replace("10%", "1%")).status == 1
    assert rows("sql", postgres_server, "SELECT * FROM prices") == []


def test_the_inbox_recipe_survives_being_killed(request, remote, postgres_server):
    folder, sent = remote / "exchange", {}
    (folder / "inbox").mkdir(parents=True)
    rows("sql", postgres_server, "DROP TABLE IF EXISTS orders")

    def upload(name, amounts, age=600):
        path = folder / "inbox" / name
        path.write_text("id,amount\n" + "".join(f"{key},{amount}\n" for key, amount in amounts.items()))
        os.utime(path, (path.stat().st_mtime - age,) * 2)

    def upload_more():
        for _ in range(2):
            amounts = {key: key % 97 for key in range(len(sent), len(sent) + 200)}
            upload(f"{len(sent)}.csv", amounts)
            sent.update(amounts)

    def names(subfolder):
        return sorted(path.name for path in (folder / subfolder).glob("*"))

    def table():
        return {row["id"]: row["amount"] for row in rows("sql", postgres_server, "SELECT * FROM orders")}

    def moved_files_are_loaded():
        moved = {int(row["id"]) for name in names("done") for row in records(folder / "done" / name)}
        assert not moved or moved <= table().keys()

    upload("100-bad.csv", {-1: 5, -2: "five"})
    upload("arriving.csv", {-3: 5}, age=0)
    script = on_loopback(recipe("inbox"), request.getfixturevalue)
    kills = kill_and_rerun(
        script, 1, lambda: names("done"), kills=6, before=upload_more, after_kill=moved_files_are_loaded
    )
    assert kills and table() == sent
    assert (names("inbox"), names("failed"), len(names("done"))) == (["arriving.csv"], ["100-bad.csv"], 12)
    rows("sql", postgres_server, "DROP TABLE orders")


def test_the_s3_recipe_survives_being_killed(request, web, stocked_bucket):
    events, lake = [], f"{stocked_bucket.url}/events"

    def more_events():
        events.extend({"id": n, "amount": n * n / 4} for n in range(len(events) + 1, len(events) + 121))

    def page(request):
        assert request.headers["authorization"] == f"Bearer {TOKEN}"
        after = int(request.query["after"])
        link = {"Link": f'</v2/events?after={after + 49}>; rel="next"'} if after + 50 < len(events) else {}
        return Reply({"data": events[after : after + 50]}, headers=link)  # the pages overlap by one

    def saved():
        found = rows("run", f"parquet {lake} | sort id | clip id,amount") if objects() else []
        assert found == events[: len(found)]
        return found

    def objects():
        listed = stocked_bucket.client.list_objects_v2(Bucket=stocked_bucket.name, Prefix="events/")
        return [(facts["Key"], facts["ETag"]) for facts in listed.get("Contents", ())]

    def state_is_not_ahead():
        state = Path("events.json")
        assert len(saved()) >= (json.loads(state.read_text())["values"]["last"] if state.exists() else 0)

    web.routes["/v2/events"] = page
    script = on_loopback(recipe("S3"), request.getfixturevalue)
    kills = kill_and_rerun(script, 1, objects, kills=6, before=more_events, after_kill=state_is_not_ahead)
    assert kills and saved() == events

    before = objects()
    assert (shell(script).status, objects()) == (0, before)
    state = Path("events.json").read_bytes()
    for _ in range(2):  # as after a crash just between the object and the state
        Path("events.json").write_bytes(state)
        more_events()
        assert (shell(script).status, saved()) == (0, events)


def test_the_tail_recipe_survives_being_killed(request, postgres_server):
    import psycopg

    log, sent = Path("events.log"), {}
    log.write_text('{"id":-1,"n":-1}\nnot an event\n')

    def log_more(count=300):
        events = {key: key % 97 for key in range(len(sent), len(sent) + count)}
        with log.open("a") as file:
            file.writelines(f'{{"id":{key},"n":{n}}}\n' for key, n in events.items())
        sent.update(events)

    with psycopg.connect(postgres_server, autocommit=True) as connection:
        # No primary key, which would hide a row that came twice.
        connection.execute("DROP TABLE IF EXISTS events; CREATE TABLE events (id int, n int CHECK (n >= 0))")

        def table():
            return connection.execute("SELECT * FROM events ORDER BY id").fetchall()

        def count():
            if len(sent) < runs[-1] + 100:  # the service writes on while the job runs
                log_more(1)
            return connection.execute("SELECT count(*) FROM events").fetchone()[0]

        def next_run():
            log_more()
            runs.append(len(sent))

        def has_no_gap():
            found = table()
            assert found == list(sent.items())[: len(found)]

        runs, script = [], on_loopback(recipe("tail"), request.getfixturevalue)
        kills = kill_and_rerun(
            script, 3, count, 6, next_run, after_kill=has_no_gap, is_done=lambda: count() == len(sent)
        )
        assert kills == 6 and table() == list(sent.items())
        connection.execute("DROP TABLE events")


def test_the_api_recipe(run, web):
    def answering(*statuses):
        replies = in_turn(*statuses)
        return lambda request: (
            page_of_orders(request)
            if (status := replies(request)) == 200
            else Reply(status=status, headers={"Retry-After": "0"})
        )

    expected = [
        {
            "id": str(n),
            "created": f"1970-01-0{n + 1}T00:00:00+00:00",
            "customer.city": "Köln" if n % 2 else "",
            "total": "12.50",
        }
        for n in range(1, 6)
    ]
    web.routes["/v2/orders"] = answering(200, 429, 200)
    assert (run(recipe("paged API")).status, records("export.csv")) == (0, expected)
    web.routes["/v2/orders"] = answering(200, 403)
    assert (run(recipe("paged API")).status, records("export.csv")) == (1, expected)


@pytest.mark.parametrize(
    ("added", "broken", "in_report"),
    [
        ("", None, 0),
        ("201,2024-03-01,99,Oslo,paid,1,5.00,\n", "references customer_id", 1),
        ("201,2024-03-01,14,São Paulo,void,2,753.30,\n", "unique day,customer_id,qty,amount", 0),
    ],
)
def test_the_ci_recipe(run, added, broken, in_report):
    with open("orders.csv", "a", encoding="utf-8") as file:
        file.write(added)
    result = run(recipe("CI"))
    assert result.status == (1 if broken else 0), result.stderr
    assert not broken or f"FAIL  {broken}" in result.stderr
    assert len(ElementTree.parse("reports/orders.xml").findall(".//failure")) == in_report


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        (section.splitlines()[0], command.replace(r"\|", "|"))
        for section in sections("coming-from.md")
        for command in re.findall(r"`(gratum [^`]+)`", section)
    ],
)
def test_a_command_for_users_of_another_tool(tool, command):
    words = shlex.split(on_loopback(command, get=None))
    if tool == "square/ETL":
        rows("run", "csv orders.csv | load shop.db orders")
    data = gratum("read", "events.jsonl" if tool == "jq" else "orders.csv").stdout
    for step in "\0".join(words).split("\0|\0"):
        result = gratum(*step.split("\0")[1:], stdin=data)
        assert result.status == 0 and "  loaded 0 " not in result.stderr, result.stderr
        data = result.stdout
