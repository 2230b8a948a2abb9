"""An API's answer is complete, or the step fails."""

import json
import random
from itertools import count

import pytest
from servers.web import Reply, in_turn
from support import gratum, rows

A, B, C = ({"id": name} for name in "abc")
CURSOR = ["--path", "items", "--next", "next", "--cursor-param", "from"]
COUNTERS = [["--path", "items", option, "from"] for option in ("--page-param", "--offset-param")]
STRIPE = ["--path", "data", "--next", "data.-1.id", "--cursor-param", "starting_after", "--while", "has_more"]


@pytest.mark.parametrize("seed", range(10))
def test_empty_and_equal_pages_are_ordinary(web, seed):
    chance = random.Random(seed)
    pages = [chance.choice([[], [A], [A], [A, B]]) for _ in range(12)]

    def route(request):
        at = int(request.query.get("from", 0))
        return {"items": pages[at], "next": at + 1 if at < 11 else None}

    web.routes["/"] = route
    assert rows("http", web.url, *CURSOR) == [row for page in pages for row in page]


def test_an_empty_page_that_holds_only_its_token(web):
    web.routes["/"] = in_turn({"items": [A], "next": "1"}, {"kind": "list", "next": "2"}, {"items": [B]})
    assert rows("http", web.url, *CURSOR) == [A, B]


@pytest.mark.parametrize("options", [CURSOR, *COUNTERS])
def test_a_constant_cursor_or_a_counter_with_a_repeat_on_the_way(web, options):
    web.routes["/"] = in_turn(*({"items": items, "next": "scroll"} for items in ([A], [B], [B], [C], [])))
    assert rows("http", web.url, *options) == [A, B, B, C]


@pytest.mark.parametrize("items", [[], [A]])
def test_a_server_that_links_for_ever(web, monkeypatch, items):
    monkeypatch.setattr("gratum_cli.apis.paging.MAX_IDLE_PAGES", 5)
    clock = count()
    web.routes["/"] = lambda request: {"items": items, "next": next(clock)}
    result = gratum("http", web.url, *CURSOR)
    assert result.status == 1 and "--max-pages" in result.stderr and len(web.requests) <= 7
    assert rows("http", web.url, *CURSOR, "--max-pages", 9) == items * 9


def test_links_that_go_in_a_circle(web):
    web.routes |= {"/a": {"items": [A], "next": "/b"}, "/b": {"items": [B], "next": "/a"}}
    result = gratum("http", web.url + "/a", "--path", "items", "--next", "next")
    assert (result.status, result.rows) == (1, [A, B]) and "circle" in result.stderr


@pytest.mark.parametrize("options", COUNTERS)
@pytest.mark.parametrize(
    ("remark", "status"), [({}, 1), ({"total": 9}, 1), ({"total": 2}, 0), ({"has_more": False}, 0)]
)
def test_a_server_that_ignores_the_counter(web, options, remark, status):
    web.routes["/"] = {"items": [A, B], **remark}
    result = gratum("http", web.url, *options)
    assert (result.status, result.rows) == (status, [A, B])
    assert ("parameter from?" in result.stderr) == bool(status)


def test_a_server_that_stays_at_its_short_last_page(web):
    web.routes["/"] = in_turn({"items": [A, B]}, {"items": [C]})
    assert rows("http", web.url, *COUNTERS[0]) == [A, B, C]


@pytest.mark.parametrize("options", [CURSOR, ["--path", "items", "--paginate"], COUNTERS[1]])
@pytest.mark.parametrize(
    "remark",
    [
        {"has_more": True},
        {"pageInfo": {"hasNextPage": True}},
        {"isLast": False},
        {"exceededTransferLimit": True},
        {"total": 2},
        {"meta": {"pagination": {"total_count": "2"}}},
        {"@odata.count": 2},
        {"total_pages": 5},
    ],
)
def test_more_is_promised_and_not_found(web, options, remark):
    web.routes["/"] = in_turn({"items": [A], **remark}, {"items": [], **remark})
    result = gratum("http", web.url, *options, "--missing-ok")
    assert (result.status, result.rows) == (1, [A]) and "no page after" in result.stderr


def test_a_next_page_in_the_body_is_no_link_header(web):
    web.routes["/"] = {"value": [A], "@odata.nextLink": "/2"}
    result = gratum("http", web.url, "--path", "value", "--paginate")
    assert result.status == 1 and "--next @odata.nextLink" in result.stderr


def test_totals_that_prove_nothing(web):
    web.routes["/"] = {"items": [A], "total": 9, "facets": {"has_more": True}}
    for options in (["--ignore-total"], ["--max-pages", 1], ["--query", "from=x"]):
        assert rows("http", web.url, *CURSOR, *options) == [A]
    web.routes["/"] = in_turn({"items": [A], "total": 2, "next": "x"}, {"items": [B], "total": 3})
    assert rows("http", web.url, *CURSOR) == [A, B]


def test_a_total_in_a_header(web):
    def route(request):
        at = int(request.query.get("offset", 0))
        return Reply([A, B, C][at : at + 2], status=206, headers={"Content-Range": f"{at}-{at + 1}/3"})

    web.routes |= {"/": route, "/short": Reply([A], headers={"X-Total-Count": "2"})}
    assert rows("http", web.url, "--offset-param", "offset") == [A, B, C]
    assert rows("http", web.url + "/?offset=2", "--offset-param", "offset") == [C]
    assert gratum("http", web.url).status == gratum("http", web.url + "/short", "--paginate").status == 1


@pytest.mark.parametrize("size", [0, 1, 4, 5])
def test_stripe(web, size):
    items = [{"id": f"ch_{number}"} for number in range(size)]

    def route(request):
        after = request.query.get("starting_after")
        start = items.index({"id": after}) + 1 if after else 0
        return {"object": "list", "data": items[start : start + 2], "has_more": start + 2 < size}

    web.routes["/"] = route
    assert rows("http", web.url, *STRIPE) == items
    assert len(web.requests) == max((size + 1) // 2, 1)


def test_a_misspelt_while(web):
    web.routes["/"] = {"data": [A], "has_more": True}
    result = gratum("http", web.url, *STRIPE[:-1], "hasmore")
    assert result.status == 2 and "Did you mean has_more?" in result.stderr


def test_one_request_whose_answer_says_that_there_is_more(web):
    web.routes["/"] = {"data": [A], "has_more": True}
    result = gratum("http", web.url, "--path", "data")
    assert result.status == 1 and "has_more" in result.stderr
    assert rows("http", web.url, "--path", "data", "--max-pages", 1) == [A]


def test_one_request_whose_answer_names_a_next_page(web):
    web.routes["/"] = {"value": [A], "@odata.nextLink": "/two"}
    result = gratum("http", web.url, "--path", "value")
    assert (result.status, result.rows) == (0, [A]) and "--next @odata.nextLink" in result.stderr


def test_graphql_pages_until_an_error(web):
    def route(request):
        if json.loads(request.body)["variables"]["after"]:
            return {"data": {"issues": None}, "errors": [{"message": "rate limit exceeded"}]}
        return {"data": {"issues": {"nodes": [A], "pageInfo": {"endCursor": "x", "hasNextPage": True}}}}

    web.routes["/"] = route
    result = gratum(
        *("http", web.url, "--body", '{"variables": {"after": null}}', "--path", "data.issues.nodes"),
        *("--next", "data.issues.pageInfo.endCursor", "--cursor-param", "variables.after"),
    )
    assert (result.status, result.rows) == (1, [A]) and "rate limit exceeded" in result.stderr


@pytest.mark.parametrize("options", [[], ["--path", "data.items"], ["--path", "items", "--page-param", "p"]])
@pytest.mark.parametrize("type", ["application/json", "text/plain"])
@pytest.mark.parametrize(
    "body",
    [
        {"data": {"items": [A]}, "errors": [{"message": "no way", "path": ["items"]}]},
        {"ok": False, "error": "no way", "needed": "channels:read"},
        {"ok": False, "error_code": 400, "description": "no way"},
        {"success": False, "message": "no way"},
        {"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "no way"}},
    ],
)
def test_an_error_with_status_200(web, options, type, body):
    web.routes["/"] = Reply(body, type)
    result = gratum("http", web.url, *options, "--missing-ok")
    assert (result.status, result.rows) == (1, []) and "no way" in result.stderr
    assert rows("http", web.url, "--envelope")[0]["status"] == 200


@pytest.mark.parametrize(
    "body",
    [
        {"id": 7, "ok": False, "error": "disk full", "items": [A]},
        {"errors": [], "error": None, "ok": True, "items": [A]},
        {"error": "OK", "errors": 0, "items": [A]},
        {"error": {"code": 0, "message": ""}, "items": [A]},
    ],
)
def test_what_only_looks_like_an_error(web, body):
    web.routes["/"] = body
    assert rows("http", web.url) == [body] and rows("http", web.url, "--path", "items") == [A]


def test_errors_may_be_the_rows(web):
    web.routes["/"] = {"errors": [A]}
    assert rows("http", web.url, "--path", "errors") == [A]


def test_an_xml_error_is_not_an_empty_page(web):
    web.routes["/"] = in_turn(
        Reply('<a><b id="1"/></a>', "text/xml"), Reply("<fault>busy</fault>", "text/xml")
    )
    assert gratum("http", web.url, "--page-param", "p", "--path", "a.b").status != 0
