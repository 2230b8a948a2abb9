import json
import random
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from servers.web import Reply, in_turn
from support import gratum, jsonl, saved, shell

ROWS = [{"id": n, "city": "Köln"} for n in range(1, 6)]


@pytest.fixture
def url(web):
    web.routes["/in"] = {}
    return web.url + "/in"


def bodies(web):
    return [json.loads(request.body) for request in web.requests]


def refusing(number, reply):
    return lambda request: reply if b'"id":%d,' % number in request.body else {}


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@contextmanager
def live(script):
    """A command whose stdin stays open."""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["bash", "-c", script], bufsize=0, **pipes) as process:
        process.feed = lambda rows: process.stdin.write(jsonl(rows).encode())
        yield process


def test_each_row_is_a_request_with_its_own_spelling(web, url):
    result = gratum("post", url, "-H", "X-A: b", stdin='{"v":1.50}\r\n{"v":12345678901234567890}\n')
    assert (result.status, result.stdout) == (0, "") and "read 2  loaded 2" in result.stderr
    assert [request.body for request in web.requests] == [b'{"v":1.50}', b'{"v":12345678901234567890}']
    first = web.requests[0]
    assert (first.method, first.headers["content-type"], first.headers["x-a"]) == (
        "POST",
        "application/json",
        "b",
    )


def test_batches_are_arrays(web, url):
    assert gratum("post", url, "--batch", 2, "--into", "rows", stdin=ROWS).status == 0
    assert bodies(web) == [{"rows": ROWS[:2]}, {"rows": ROWS[2:4]}, {"rows": ROWS[4:]}]


def test_no_rows_are_no_request(web, url):
    assert gratum("post", url, "--batch", 2).status == 0 and not web.requests


@pytest.mark.parametrize("seed", range(4))
def test_every_row_arrives_once_and_in_order(web, url, seed):
    draw = random.Random(seed).randint
    count, size, every = draw(1, 30_000), draw(300, 9000), draw(300, 9000)
    Path("in.csv").write_text("n,s\n" + "".join(f"{n},é{n}\n" for n in range(count)), encoding="utf-8")
    option = f"--commit-every {every}" * (seed % 2)
    result = gratum("run", f"csv in.csv | post {url} --batch {size} {option}")
    assert result.status == 0, result.stderr
    assert [row for body in bodies(web) for row in body] == [{"n": n, "s": f"é{n}"} for n in range(count)]
    assert max(map(len, bodies(web))) <= size


@pytest.mark.parametrize(
    "script",
    [
        "gratum add-field 'x=1/(id-5)' | gratum post URL",
        """gratum run "add-field 'x=1/(id-5)' | post URL" """,
        "(cat; echo '{bad') | gratum post URL",
        "gratum add-field x=idd | gratum post URL",
        "gratum add-field 'x=1/(id-5)' | gratum exchange 'range {id} | post URL'",
        "gratum add-field 'x=1/(id-5)' | gratum exchange -j 2 'range {id} | post URL'",
    ],
)
def test_nothing_is_sent_unless_all_above_ended_ok(web, url, script):
    result = shell(script.replace("URL", url), stdin=jsonl(ROWS).encode())
    assert result.status and not web.requests


@pytest.mark.parametrize("options", [[], ["-j", 2], ["--isolate"]])
def test_in_an_exchange(web, url, options):
    assert gratum("exchange", f"range {{id}} | post {url} --batch 9", *options, stdin=ROWS).status == 0
    assert list(map(len, bodies(web))) == [1, 2, 3, 4, 5]


def test_a_refusal_in_an_exchange_tells_what_was_taken(web, url):
    web.routes["/in"] = in_turn({}, {}, Reply("no", status=400))
    result = gratum("exchange", f"range {{id}} | post {url} --batch 9", stdin=ROWS)
    assert result.status == 1 and "Rows taken before that: 3." in result.stderr and len(web.requests) == 3


def test_a_refusal_stops_the_sending(web, url):
    web.routes["/in"] = refusing(3, Reply({"error": "no such city"}, status=422))
    result = gratum("post", url, "--stats", "stats", stdin=ROWS)
    assert result.status == 1 and bodies(web) == ROWS[:3]
    for words in (
        "read 5  loaded 2  rejected 1",
        "row 3: the server answered 422",
        "no such city",
        "not delivered: 2",
    ):
        assert words in result.stderr
    assert saved("stats")[0].items() >= {"loaded": 2, "status": "faulty"}.items()


@pytest.mark.parametrize(
    "reply",
    [Reply("why", status=400), Reply("why", status=503), Reply("why", status=207), {"errors": ["why"]}],
)
@pytest.mark.parametrize("method", ["POST", "PUT"])
def test_refused_rows_are_kept_and_not_sent_again(web, url, reply, method):
    web.routes["/in"] = refusing(3, reply)
    result = gratum("post", url, "-X", method, "--batch", 2, "--rejects", "bad.jsonl", stdin=ROWS)
    assert result.status == 0 and "loaded 3  rejected 2" in result.stderr and len(web.requests) == 3
    kept = saved("bad.jsonl")
    assert [(row["id"], row["rejectionRow"], row["rejectionCategory"]) for row in kept] == [
        (3, 3, "RUNTIME_ERROR"),
        (4, 4, "RUNTIME_ERROR"),
    ]
    assert "why" in kept[0]["rejectionReason"]


def test_an_echo_is_no_error(web, url):
    web.routes["/in"] = lambda request: Reply(request.body)
    assert gratum("post", url, stdin=[{"status": "error", "message": "disk full"}]).status == 0


@pytest.mark.parametrize(
    "reply",
    [Reply(cut_at=-1), *(Reply(status=status, headers={"Location": "/login"}) for status in (301, 302, 303))],
)
def test_a_row_in_doubt_stops_the_step(web, url, reply):
    web.routes["/in"] = refusing(2, reply)
    result = gratum("post", url, "--max-rejects", "all", stdin=ROWS)
    assert result.status == 1 and bodies(web) == ROWS[:2]
    assert "loaded 1 " in result.stderr and "may or may not have taken row 2" in result.stderr


def test_redirects_that_lose_no_row(web, other_web, url):
    def to(status, location):
        return Reply(status=status, headers={"Location": location})

    web.routes |= {"/old": to(308, "/in"), "/in": to(303, "/in/7"), "/away": to(307, other_web.url)}
    assert gratum("post", web.url + "/old", stdin=ROWS[:1]).status == 0 and bodies(web) == ROWS[:1] * 2
    assert gratum("post", web.url + "/away", stdin=ROWS).status == 1 and not other_web.requests


def test_wrong_credentials_are_not_the_rows_fault(web, url):
    web.routes["/in"] = Reply("bad token s3cret-token", status=401)
    result = gratum(
        "post", url, "--token-env", "T", "--max-rejects", "all", stdin=ROWS, env={"T": "s3cret-token"}
    )
    assert result.status == 1 and len(web.requests) == 1 and "s3cret" not in result.stderr


def test_a_429_is_waited_out(web, url):
    web.routes["/in"] = in_turn(Reply(status=429, headers={"Retry-After": "0"}), {})
    assert "loaded 1 " in gratum("post", url, stdin=ROWS[:1]).stderr and len(web.requests) == 2


def test_a_key_allows_retries(web, url):
    web.routes["/in"] = in_turn(Reply(status=503), Reply(cut_at=-1), {})
    assert gratum("post", url, "--idempotency-key", "id", stdin=ROWS[:2]).status == 0
    assert [request.headers["idempotency-key"] for request in web.requests] == ["1", "1", "1", "2"]


@pytest.mark.parametrize("options", [["id,city"], ["id", "--batch", 2]])
def test_keys_differ_between_requests_and_not_between_runs(web, url, options):
    for _ in range(2):
        assert gratum("post", url, "--idempotency-key", *options, stdin=ROWS).status == 0
    keys = [request.headers["idempotency-key"] for request in web.requests]
    half = len(keys) // 2
    assert keys[:half] == keys[half:] and len(set(keys)) == half


@pytest.mark.parametrize("last", [{"id": 1}, {"id": None}, {}])
def test_a_repeated_or_blank_key_is_a_fault(web, url, last):
    assert gratum("post", url, "--idempotency-key", "id", stdin=[*ROWS, last]).status == 1
    assert not web.requests


@pytest.mark.parametrize(
    "options",
    [["-X", "GET"], ["-H", "Idempotency-Key: 1"], ["--batch", 0], ["--idempotency-key", "idd"]]
    + [["--commit-every", every] for every in ("0", "-1", "1 month", "soon", "0 seconds")],
)
def test_wrong_options(web, url, options):
    assert gratum("post", url, *options, stdin=ROWS).status == 2 and not web.requests


@pytest.mark.parametrize(
    "command", ["gratum post URL --commit-every 2", 'gratum run "trim city | post URL --commit-every 2"']
)
def test_a_signal_leaves_an_exact_count_and_the_rejects(web, url, command):
    web.routes["/in"] = refusing(1, Reply(status=400))
    command = command.replace("URL", f"{url} --rejects bad.jsonl")
    with live(f"exec {command}") as process:
        process.feed(ROWS)
        until(lambda: len(web.requests) == 4)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 143 and b"read 5  loaded 3  rejected 1" in process.stderr.read()
    assert [row["id"] for row in saved("bad.jsonl")] == [1]


@pytest.mark.parametrize("every", ["2", "'0.05 seconds'"])
def test_a_signal_waits_for_the_answer(web, url, every):
    may_answer = threading.Event()
    web.routes["/in"] = lambda request: may_answer.wait(30)
    with live(f"exec gratum post {url} --commit-every {every}") as process:
        process.feed(ROWS)
        until(lambda: web.requests)
        process.send_signal(signal.SIGTERM)
        time.sleep(0.2)
        may_answer.set()
        assert process.wait(30) == 143 and f"loaded {len(web.requests)} " in process.stderr.read().decode()


def test_a_signal_ends_a_wait(web, url):
    web.routes["/in"] = Reply(status=429, headers={"Retry-After": "200"})
    with live(f"exec gratum post {url} --commit-every '0.05 seconds'") as process:
        process.feed(ROWS)
        until(lambda: web.requests)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 143


def test_a_quiet_stream_is_sent_on_time(web, url):
    with live(f"gratum trim city | gratum post {url} --batch 9 --commit-every '0.05 seconds'") as process:
        for count in (1, 2):
            process.feed(ROWS[:count])
            until(lambda count=count: len(web.requests) == count)
        process.stdin.close()
        assert process.wait(30) == 0 and bodies(web) == [ROWS[:1], ROWS[:2]]


@pytest.mark.parametrize("status", [400, 401])
def test_a_failure_on_a_quiet_stream_ends_the_step(web, url, status):
    web.routes["/in"] = Reply(status=status)
    with live(f"gratum post {url} --commit-every '0.05 seconds'") as process:
        process.feed(ROWS)
        assert process.wait(30) == 1 and f"answered {status}" in process.stderr.read().decode()


@pytest.mark.parametrize(
    "script",
    [
        "gratum add-field 'x=1/(id-3)' | gratum post URL",
        "gratum add-field 'x=1/(id-3)' | gratum trim city | gratum post URL",
        """gratum run "add-field 'x=1/(id-3)' | post URL" """,
    ],
)
def test_a_fault_above_stops_further_commits(web, url, script):
    with live(script.replace("URL", f"{url} --commit-every 1")) as process:
        process.feed(ROWS[:2])
        until(lambda: len(web.requests) == 2)
        process.feed(ROWS[2:])
        assert any(b"==> post" in line and b"loaded 2 " in line for line in process.stderr)
        process.stdin.close()
        assert process.wait(30) == 1 and len(web.requests) == 2


@pytest.mark.parametrize("between", ["", "gratum trim city |"])
def test_a_misspelt_field_above_commits_nothing(web, url, between):
    script = f"(cat; sleep 2) | gratum clip id,city,idd | {between} gratum post {url} --commit-every 1"
    assert shell(script, stdin=jsonl(ROWS).encode()).status and not web.requests


def test_keep_partial_sends_the_sound_rows(web, url):
    result = gratum("run", f"add-field 'x=1/(id-5)' | post {url} --keep-partial", stdin=ROWS)
    assert result.status == 1 and len(web.requests) == 4


def test_unseen_forgets_a_refused_row(web, url):
    web.routes["/in"] = refusing(3, Reply(status=400))
    pipeline = f"unseen id | post {url} --max-rejects 1 --commit-every 2"
    for _ in range(2):
        assert gratum("run", "--state", "state.json", pipeline, stdin=ROWS).status == 0
    assert bodies(web) == [*ROWS, ROWS[2]]


@pytest.mark.parametrize("every", ["3", "'1 hour'"])
def test_keep_partial_sends_the_waiting_rows_after_a_signal(web, url, every):
    with live(f'exec gratum run "print-row | post {url} --commit-every {every} --keep-partial"') as process:
        process.feed(ROWS)
        assert any(b"5" in line for line in process.stderr)
        time.sleep(0.5)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 143 and bodies(web) == ROWS


def test_a_conflict_after_a_lost_answer_is_in_doubt(web, url):
    web.routes["/in"] = in_turn(Reply(cut_at=-1), Reply(status=409))
    assert "may have taken" in gratum("post", url, "--idempotency-key", "id", stdin=ROWS).stderr


def test_secrets_in_the_url_do_not_show(web, url):
    web.routes["/in"] = lambda request: Reply([request.target, request.headers], status=400)
    address = url.replace("//", "//me:s3cret-1@") + "?key=s3cret-2"
    options = ["-H", "X-Api-Key: s3cret-3", "--rejects", "bad.jsonl", "--stats", "stats"]
    result = gratum("post", address, *options, stdin=ROWS)
    assert len(saved("bad.jsonl")) == 5
    assert "s3cret" not in result.stderr + Path("bad.jsonl").read_text() + Path("stats").read_text()
