import json
import random
from itertools import count

import pytest
from servers.web import Reply, in_turn
from support import gratum, rows

STYLES = {
    "link": ["--paginate"],
    "url": ["--next", "meta.url"],
    "cursor": ["--next", "meta.cursor", "--cursor-param", "from"],
    "page": ["--page-param", "page"],
    "offset": ["--offset-param", "from"],
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(4))
def test_every_row_comes_once(web, waits, style, seed):
    chance = random.Random(seed)
    items, size = [{"id": number} for number in range(seed * 7)], chance.randrange(1, 8)

    def page(request):
        query = request.query
        start = (int(query["page"]) - 1) * size if "page" in query else int(query.get("from", 0))
        following = start + size if start + size < len(items) else None
        url = following and f"items?from={following}"
        link = f'</a,b;c>; title="x, rel=next"; rel=first, <{url}>; rel="last next"' if url else None
        body = {"items": items[start : start + size], "meta": {"url": url, "cursor": following}}
        status, cut_at = chance.choice([(200, None)] * 2 + [(429, None), (502, None), (200, 9)])
        return Reply(body, status=status, headers={"Link": link}, cut_at=cut_at)

    web.routes["/v1/items"] = page
    assert rows("http", web.url + "/v1/items", "--path", "items", "--retries", 30, *STYLES[style]) == items


@pytest.mark.parametrize("style", ["link", "url"])
def test_a_page_that_leads_to_itself(web, style):
    clock = count()
    web.routes["/"] = lambda request: Reply(
        {"items": [{"id": 1}], "time": next(clock), "meta": {"url": "/"}},
        headers={"Link": "</>; rel=next"},
    )
    result = gratum("http", web.url + "/", "--path", "items", *STYLES[style])
    assert (result.status, result.rows) == (0, [{"id": 1}])
    assert "stopped" in result.stderr and len(web.requests) == 4


def test_counting_starts_at_the_given_value_and_stops_at_max_pages(web):
    web.routes["/"] = lambda request: [request.query]
    result = gratum("http", web.url + "/?p=0&q=x", "--page-param", "p", "--max-pages", 2)
    assert result.rows == [{"q": "x", "p": "0"}, {"q": "x", "p": "1"}]
    assert "--max-pages" in result.stderr and len(web.requests) == 2


def test_a_parameter_that_is_a_field_of_the_body(web):
    web.routes["/"] = lambda request: [{"page": json.loads(request.body)["page"], **request.query}]
    found = rows("http", web.url, "--field", "page=5", "--page-param", "page", "--max-pages", 2)
    assert found == [{"page": 5}, {"page": 6}]


def test_an_offset_counts_rejected_rows(web):
    pages = {"0": '{"id": 1}\nbad\n', "2": '{"id": 3}\n', "3": ""}
    web.routes["/"] = lambda request: Reply(pages[request.query["at"]], "application/jsonl")
    assert rows("http", web.url, "--offset-param", "at", "--max-rejects", 1) == [{"id": 1}, {"id": 3}]


def test_pages_of_csv_and_xml(web):
    web.routes["/csv"] = in_turn(*(Reply(f"id\n{text}", "text/csv") for text in ("1\n", "2\n", "")))
    web.routes["/xml"] = in_turn(
        Reply('<a n="1"><b id="1"/></a>', "text/xml"), Reply('<a n="2"/>', "text/xml")
    )
    assert rows("http", web.url + "/csv", "--page-param", "p") == [{"id": 1}, {"id": 2}]
    assert rows("http", web.url + "/xml", "--page-param", "p", "--path", "a.b") == [{"@id": "1"}]


@pytest.mark.parametrize("second", [Reply(status=404), {"error": "slow down"}, Reply('{"items": [')])
def test_a_failed_page_is_not_the_end(web, second):
    web.routes["/"] = in_turn({"items": [{"id": 1}]}, second)
    result = gratum("http", web.url, "--page-param", "p", "--path", "items")
    assert result.status != 0 and result.rows == [{"id": 1}]


def test_counting_needs_to_know_the_rows(web):
    web.routes["/"] = lambda request: {"page": request.query["p"], "data": {"items": []}}
    result = gratum("http", web.url, "--page-param", "p")
    assert result.status == 2 and "--path data.items" in result.stderr


def test_a_cursor_that_the_server_ignores_is_not_the_end(web):
    web.routes["/"] = {"items": [{"id": 1}], "meta": {"cursor": "a"}}
    result = gratum("http", web.url, "--path", "items", *STYLES["cursor"])
    assert (result.status, result.rows) == (1, [{"id": 1}]) and "parameter from?" in result.stderr


def test_a_last_page_that_names_its_own_cursor(web):
    web.routes["/"] = lambda request: {"items": [request.query], "meta": {"cursor": "a"}}
    assert rows("http", web.url, "--path", "items", *STYLES["cursor"]) == [{}, {"from": "a"}]


@pytest.mark.parametrize("given", ["meta.cursor", "next_cursor", "meta.nextCursor"])
def test_a_misspelt_next_is_an_error(web, given):
    web.routes["/"] = {"meta": {"total": 9, "next_cursor": "b"}}
    result = gratum("http", web.url, "--next", given)
    assert result.status == 2 and "Did you mean meta.next_cursor?" in result.stderr
    assert gratum("http", web.url, "--next", given, "--missing-ok").status == 0


@pytest.mark.parametrize("options", [["--next", "links.next"], ["--next", "next_page"], ["--paginate"]])
def test_an_only_page_is_noted(web, options):
    web.routes["/"] = {"links": {"self": "/", "last": "/"}, "page": 1, "per_page": 9, "has_next": False}
    result = gratum("http", web.url, *options)
    assert result.status == 0 and "so it was the last" in result.stderr


def test_a_cursor_that_is_taken_for_a_url(web):
    web.routes["/"] = {"next": "50"}
    result = gratum("http", web.url, "--next", "next")
    assert result.status == 1 and "--cursor-param" in result.stderr


def test_an_envelope_for_each_page(web):
    web.routes |= {"/1": Reply([1], headers={"Link": "</2>; rel=next"}), "/2": Reply("no", status=403)}
    found = rows("http", web.url + "/1", "--paginate", "--envelope")
    assert [(row["status"], row["body"]) for row in found] == [(200, [1]), (403, "no")]
