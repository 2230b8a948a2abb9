import gzip
import random
import socket
import threading
from pathlib import Path

import pytest
from servers.web import Reply, in_turn
from support import gratum, jsonl, rows, shell

ROWS = [{"id": number} for number in range(2000)]
BODY = jsonl(ROWS).encode()
LINES = "application/x-ndjson"


def test_too_many_requests_then_success(web, waits):
    now = "Mon, 01 Jan 2024 00:00:00 GMT"
    asked = ["2", "Mon, 01 Jan 2024 00:00:07 GMT", "90", "soon"]
    refusals = [Reply(status=429, headers={"Retry-After": wait, "Date": now}) for wait in asked]
    web.routes["/"] = in_turn(*refusals, [{"id": 1}])
    assert rows("http", web.url, "-X", "POST") == [{"id": 1}]
    assert waits[:3] == [2, 7, 90] and 2 <= waits[3] <= 4


def test_retries_end_without_a_last_wait(web, waits):
    web.routes["/"] = Reply(status=503)
    result = gratum("http", web.url)
    assert (result.status, len(web.requests), len(waits)) == (1, 5, 4)
    assert waits == sorted(waits) and "503 Service Unavailable (tried 5 times)" in result.stderr


@pytest.mark.parametrize("fault", [Reply(status=500), Reply(cut_at=-1), Reply([{"id": 9}], cut_at=3)])
@pytest.mark.parametrize("method", ["GET", "PUT", "POST", "PATCH"])
def test_only_idempotent_methods_are_repeated(web, waits, fault, method):
    web.routes["/"] = in_turn(fault, [{"id": 1}])
    result = gratum("http", web.url, "-X", method)
    expected = (0, [{"id": 1}], 2) if method in ("GET", "PUT") else (1, [], 1)
    assert (result.status, result.rows, len(web.requests)) == expected


def test_a_post_that_was_carried_out_is_not_repeated(web, waits):
    web.routes |= {"/": Reply(status=303, headers={"Location": "/done"}), "/done": Reply(status=429)}
    assert gratum("http", web.url, "-X", "POST").status == 1
    assert [request.method for request in web.requests].count("POST") == 1


@pytest.mark.parametrize("seed", range(12))
def test_a_dropped_body_is_resumed_and_no_row_comes_twice(web, waits, seed):
    chance = random.Random(seed)
    packed, ranges = seed % 2, seed % 3
    body = gzip.compress(BODY) if packed else BODY
    cuts = [chance.randrange(len(body) // 4) for _ in range(3)]

    def route(request):
        headers = {"Content-Encoding": "gzip" if packed else None, "ETag": '"1"' if ranges else None}
        start = int(request.headers.get("range", "bytes=0-")[6:-1]) if ranges == 2 else 0
        headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}" if start else None
        return Reply(body[start:], LINES, 206 if start else 200, headers, cuts.pop() if cuts else None)

    web.routes["/"] = route
    assert rows(chance.choice(["http", "jsonl"]), web.url) == ROWS
    assert len(web.requests) == 4


@pytest.mark.parametrize("again", [BODY.replace(b":1}", b":7}"), BODY[:50]], ids=["edited", "shorter"])
def test_a_body_that_changed_is_not_resumed(web, waits, again):
    web.routes["/"] = in_turn(Reply(BODY, LINES, cut_at=1000), Reply(again, LINES))
    result = gratum("http", web.url)
    assert result.status == 1 and "changed" in result.stderr
    assert result.rows == ROWS[: len(result.rows)]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(BODY, LINES, cut_at=90),
        Reply(iter([BODY[:90]]), LINES, cut_at=0),
        Reply(gzip.compress(BODY)[:-20], LINES, headers={"Content-Encoding": "gzip"}),
    ],
    ids=["length", "chunked", "gzip"],
)
def test_a_cut_off_download_commits_nothing(web, reply):
    web.routes["/"] = reply
    Path("out.csv").write_text("old\n")
    result = shell(f"gratum http {web.url} --retries 0 --max-rejects all | gratum save out.csv")
    assert result.status == 1 and Path("out.csv").read_text() == "old\n"


def test_a_cut_off_location_breaks_the_step(web, waits):
    web.routes["/a.csv"] = Reply("id\n1\n2\n3\n", "text/csv", cut_at=5)
    result = gratum("csv", web.url + "/a.csv")
    assert result.status == 1 and "dropped" in result.stderr


def test_time_out(web):
    released = threading.Event()
    web.routes["/"] = lambda request: [released.wait(60)]
    result = gratum("http", web.url, "--timeout", 0.05, "--retries", 0)
    released.set()
    assert result.status == 1 and "timed out" in result.stderr


def test_a_server_that_is_not_there_fails_at_once(waits):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = gratum("http", f"http://127.0.0.1:{unused.getsockname()[1]}/")
    assert (result.status, waits) == (1, [])
    assert "cannot connect" in result.stderr


NOW = {"Date": "Mon, 01 Jan 2024 00:00:00 GMT"}


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "70"},
        {"x-ratelimit-reset": "1704067270", "x-ratelimit-remaining": "0"},
        {"X-Rate-Limit-Reset": "1704067270000"},
        {"X-RateLimit-Reset": "2024-01-01T00:01:10Z"},
        {"RateLimit-Reset": "70"},
    ],
)
def test_a_rate_limit_is_waited_out_or_fails_at_once(web, waits, status, headers):
    refusal = Reply(status=status, headers=NOW | headers)
    web.routes["/"] = in_turn(refusal, refusal, [{"id": 1}])
    result = gratum("http", web.url, "--max-wait", 69)
    assert (result.status, waits, len(web.requests)) == (1, [], 1) and "70 s" in result.stderr
    assert rows("http", web.url) == [{"id": 1}] and waits == [70]


def test_a_location_does_not_wait_for_a_day(web, waits):
    web.routes["/a.csv"] = Reply(status=503, headers={"Retry-After": "86400"})
    result = gratum("csv", web.url + "/a.csv")
    assert (result.status, waits) == (1, []) and "86,400 s" in result.stderr


@pytest.mark.parametrize("headers", [{}, {"x-ratelimit-reset": "1704067270", "x-ratelimit-remaining": "59"}])
def test_a_plain_refusal_is_not_waited_out(web, waits, headers):
    web.routes["/"] = Reply(status=403, headers=NOW | headers)
    assert (gratum("http", web.url).status, waits) == (1, [])


@pytest.mark.parametrize("words", [["http"], ["jsonl"], ["http", "--paginate"]])
@pytest.mark.parametrize(
    ("status", "span"), [(206, "bytes 0-8/90"), (206, "bytes 9-17/18"), (206, None), (200, "bytes 0-8/90")]
)
def test_a_part_that_was_not_asked_for(web, words, status, span):
    web.routes["/"] = Reply(BODY[:9], LINES, status, {"Content-Range": span})
    result = gratum(*words, web.url)
    assert (result.status, result.rows) == (1, []) and "only a part" in result.stderr


def test_a_part_that_was_asked_for_or_is_the_whole(web):
    web.routes["/part"] = Reply(BODY[:9], LINES, 206, {"Content-Range": "bytes 0-8/90"})
    web.routes["/all"] = Reply(BODY[:9], LINES, 206, {"Content-Range": "bytes 0-8/9"})
    assert (
        rows("http", web.url + "/part", "-H", "Range: bytes=0-8")
        == rows("jsonl", web.url + "/all")
        == ROWS[:1]
    )


@pytest.mark.parametrize(
    "again",
    [
        Reply(BODY[:1090], LINES, headers={"ETag": '"1"'}),
        Reply(BODY[90:1090], LINES, 206, {"ETag": '"1"', "Content-Range": "bytes 90-1089/1090"}),
    ],
    ids=["whole", "range"],
)
def test_a_file_that_shrank_is_not_resumed(web, waits, again):
    web.routes["/"] = in_turn(Reply(BODY, LINES, headers={"ETag": '"1"'}, cut_at=90), again)
    result = gratum("jsonl", web.url)
    assert result.status == 1 and "changed" in result.stderr
