import base64
import gzip
import shlex
import tempfile
import threading
from pathlib import Path

import pytest
from servers.web import Reply, web_server
from support import gratum, rows, shell

SECRET = "s3cr3t-w0rd"
XML = '<shop><item id="1"><name>Tee &amp; Zoë</name></item><item id="2"><name>007</name></item></shop>'


@pytest.mark.parametrize(
    ("path", "reply", "options"),
    [
        ("/a", Reply('[{"id": 1}, {"id": 2}]', "application/vnd.api+json; charset=utf-8"), []),
        ("/a", Reply('{"data": {"items": [{"id": 1}, {"id": 2}]}}'), ["--path", "data.items"]),
        ("/a", Reply('{"id": 1}\n{"id": 2}\n', "application/x-ndjson"), []),
        ("/a", Reply('{"id": 1}\n{"id": 2}\n', None), []),
        ("/a", Reply('[{"id": 1}, {"id": 2}]', "text/plain"), []),
        ("/a", Reply("id\n1\n2\n", "Text/CSV"), []),
        ("/a", Reply("id\n1\n2\n".encode("utf-16-be"), "text/csv; charset=utf-16be"), []),
        ("/a", Reply("id\n1\n2\n", "text/html"), ["--format", "csv"]),
        ("/a.csv", Reply("id\n1\n2\n", "application/vnd.ms-excel"), []),
        ("/a.csv.gz", Reply(gzip.compress(b"id\n1\n2\n"), "application/gzip"), []),
        ("/a", Reply("id\n1\n2\n", None, headers={"Content-Disposition": 'inline; filename="b.csv"'}), []),
        ("/a", Reply(gzip.compress(b'[{"id": 1}, {"id": 2}]'), headers={"Content-Encoding": "gzip"}), []),
    ],
)
def test_formats(web, path, reply, options):
    web.routes[path] = reply
    assert rows("http", web.url + path, *options) == [{"id": 1}, {"id": 2}]


def test_workbook(web):
    rows("save", "a.xlsx", stdin=[{"id": 1}])
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    web.routes["/a"] = web.routes["/a.xlsx"] = Reply(Path("a.xlsx").read_bytes(), kind)
    assert rows("http", web.url + "/a") == rows("read", web.url + "/a.xlsx") == [{"id": 1}]


def test_values_keep_their_spelling(web):
    web.routes["/"] = Reply('[{"a": 12.50, "b": 9007199254740993}]')
    row = '{"a":12.50,"b":9007199254740993}'
    assert gratum("http", web.url).stdout == row + "\n"
    assert f'"body":[{row}]' in gratum("http", web.url, "--envelope").stdout


def test_charset_of_the_content_type(web):
    web.routes["/"] = Reply("city\nМосква\n".encode("cp1251"), "text/csv; charset=windows-1251")
    assert rows("http", web.url) == [{"city": "Москва"}]


@pytest.mark.parametrize("command", ["read", "csv", "json", "jsonl", "lines"])
def test_charset_of_a_location(web, command):
    def serve(encoding):
        text = "city\nМосква\n" if command == "csv" else '{"city": "Москва"}\n'
        web.routes["/a"] = Reply(text.encode(encoding), "text/plain; charset=windows-1251")
        return web.url + "/a"

    assert "Москва" in gratum(command, serve("cp1251")).stdout
    assert "Москва" in gratum(command, serve("utf-8-sig")).stdout
    assert command == "read" or "Москва" in gratum(command, serve("koi8-r"), "--encoding", "koi8-r").stdout


def test_a_charset_leaves_a_workbook_alone(web):
    rows("save", "a.xlsx", stdin=[{"city": "Москва"}])
    web.routes["/a.xlsx"] = Reply(Path("a.xlsx").read_bytes(), "text/plain; charset=windows-1251")
    assert rows("read", web.url + "/a.xlsx") == [{"city": "Москва"}]


def test_xml(web):
    web.routes["/"] = Reply(XML, "text/xml")
    items = [{"@id": "1", "name": "Tee & Zoë"}, {"@id": "2", "name": "007"}]
    assert rows("http", web.url, "--path", "shop.item") == items
    assert rows("http", web.url) == [{"shop": {"item": items}}]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY b "text">]><a>&b;</a>', "entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "private.txt">]><a>&b;</a>', "entities"),
        (XML[:-5], "cut off"),
        ("<a>" * 600 + "</a>" * 600, "500 levels"),
    ],
)
def test_xml_that_is_refused(web, document, message):
    Path("private.txt").write_text("text")
    web.routes["/"] = Reply(document, "application/xml")
    result = gratum("http", web.url)
    assert (result.status, result.stdout) == (1, "")
    assert message in result.stderr


def test_no_body_gives_no_rows_and_a_web_page_is_refused(web):
    web.routes |= {"/none": Reply(status=204), "/page.csv": Reply("<html>Log in</html>", "text/html")}
    assert (
        rows("http", web.url + "/none") == rows("http", web.url + "/page.csv", "--format=csv", "-XHEAD") == []
    )
    result = gratum("http", web.url + "/page.csv")
    assert result.status == 1 and "web page" in result.stderr


def test_rows_come_before_the_body_ends(web):
    released = threading.Event()

    def endless():
        yield b'{"id": 1}\n'
        released.wait(60)

    web.routes["/"] = Reply(endless(), "application/x-ndjson")
    try:
        assert rows("run", f"http {web.url} --timeout 20 --retries 0 | limit 1") == [{"id": 1}]
    finally:
        released.set()


def test_what_is_sent(web, monkeypatch):
    monkeypatch.setenv("KEY", SECRET + "\n")
    web.routes["/a"] = []
    words = ["-H", "X-City: Zürich", "--header-env", "X-Key=KEY", "--token-env", "KEY", "--query", "q=a&b c"]
    rows(
        "http",
        web.url + "/a?kept=%7E+",
        *words,
        "--body",
        '{"a": 1.50}',
        "--field",
        "b=7",
        "--field",
        'c:="7"',
    )
    (sent,) = web.requests
    assert (sent.method, sent.target) == ("POST", "/a?kept=%7E+&q=a%26b%20c")
    assert sent.body == b'{"a":1.50,"b":7,"c":"7"}'
    assert sent.headers["x-city"].encode("latin-1").decode() == "Zürich"
    assert (sent.headers["x-key"], sent.headers["authorization"]) == (SECRET, f"Bearer {SECRET}")
    assert sent.headers["content-type"] == "application/json"


def test_body_from_a_file_and_basic_authentication(web, monkeypatch):
    monkeypatch.setenv("PASSWORD", "p:w/d@")
    Path("body.csv").write_bytes(b"a\r\n\xff")
    web.routes["/"] = []
    login = ["--user", "me", "--password-env", "PASSWORD"]
    rows("http", web.url, "-X", "put", "--body", "@body.csv", "-H", "content-type: text/csv", *login)
    rows("http", web.url.replace("://", "://me:p%3Aw%2Fd%40@"))
    first, second = web.requests
    assert (first.method, first.body, first.headers["content-type"]) == ("PUT", b"a\r\n\xff", "text/csv")
    expected = "Basic " + base64.b64encode(b"me:p:w/d@").decode()
    assert first.headers["authorization"] == second.headers["authorization"] == expected


@pytest.mark.parametrize(
    "words",
    [
        ["-H", f"no colon {SECRET}"],
        ["-H", f"X-Key: {SECRET}\r\nX-Other: b"],
        ["--token-env", "NOT_SET"],
        ["--password-env", "HOME"],
        ["--format", "pdf"],
        ["--paginate", "--page-param", "p"],
        ["--cursor-param", "c"],
        ["--body", "[1]", "--field", "a=1"],
        ["-X", "GET /"],
    ],
)
def test_wrong_options_send_nothing(web, words):
    result = gratum("http", web.url, *words)
    assert (result.status, web.requests) == (2, [])
    assert SECRET not in result.stderr


@pytest.mark.parametrize(
    "url", ["file:///a.json", f"me:{SECRET}@127.0.0.1/a", f"http://me:{SECRET}/x@/", "http://"]
)
def test_wrong_urls(url):
    result = gratum("http", url)
    assert result.status == 2 and SECRET not in result.stderr


@pytest.mark.parametrize(
    ("reply", "body"),
    [
        (Reply({"error": "gone"}, status=404), {"error": "gone"}),
        (Reply("<h1>Oops</h1>", status=500), "<h1>Oops</h1>"),
        (Reply("<a>b</a>", "text/xml"), {"a": "b"}),
        (Reply(b"\xff\xfe\xfd", "image/png"), "//79"),
        (Reply(status=204), None),
    ],
)
def test_envelope(web, reply, body):
    web.routes["/a"] = reply
    (row,) = rows("http", web.url + "/a", "--envelope", "--retries", 0)
    assert list(row) == ["url", "status", "headers", "body"]
    assert (row["url"], row["status"], row["body"]) == (web.url + "/a", reply.status, body)
    assert row["headers"]["content-type"] == reply.type


def test_an_error_status_fails_at_once_with_the_servers_words(web):
    web.routes["/"] = Reply({"message": "no such shop"}, status=404)
    result = gratum("http", web.url)
    assert (result.status, result.stdout, len(web.requests)) == (1, "", 1)
    assert "404 Not Found" in result.stderr and "no such shop" in result.stderr


def test_secrets_show_nowhere(web):
    def echo(request):
        said = f"{request.target} {request.headers['x-mine']} {request.headers['authorization']}"
        return Reply(said, "text/plain", 403, {"Link": f"<{request.target}>; rel=self", "X-Said": said})

    web.routes |= {"/echo": echo, "/bad.jsonl": Reply('{"a": 1}\nnot json\n', None)}
    base = web.url.replace("://", "://me:pass-of-url@")
    request = f"http '{base}/echo?k=short1' --query token=of-query -H 'X-Mine: value-of-header'"
    result = shell(
        f"gratum {request} --stats s.jsonl --debug 2>&1; gratum {request} --envelope | gratum remove-field body\n"
        f"""gratum range 1 | gratum exchange "{request}" --rejects r.jsonl\n"""
        f"gratum read '{base}/bad.jsonl?k=short1' --source-field from --rejects b.jsonl; cat [srb].jsonl"
    )
    shown = result.stdout + result.stderr
    assert shown.count("403") >= 3 and "not json" in shown
    basic = base64.b64encode(b"me:pass-of-url").decode()
    assert [s for s in ("pass-of-url", "short1", "of-query", "value-of-header", basic) if s in shown] == []


@pytest.mark.parametrize("way", ["redirect", "link", "next"])
def test_credentials_stay_with_their_origin(web, other_web, monkeypatch, way):
    monkeypatch.setenv("TOKEN", SECRET)

    def pointing(target, number):
        headers = {"Location": target, "Link": f'<{target}>; rel="next"', "Set-Cookie": f"id={SECRET}"}
        return Reply({"n": number, "next": target}, status=302 if way == "redirect" else 200, headers=headers)

    web.routes |= {"/1": pointing("/2", 1), "/2": pointing(other_web.url + "/3", 2)}
    other_web.routes["/3"] = {"n": 3}
    paging = {"redirect": [], "link": ["--paginate"], "next": ["--next", "next"]}[way]
    secrets = ["--token-env", "TOKEN", "-H", f"X-Mine: {SECRET}", "--query", f"key={SECRET}"]
    assert rows("http", web.url + "/1", *secrets, "-H", "Accept: a/b", *paging)[-1] == {"n": 3}
    assert [request.headers["x-mine"] for request in web.requests] == [SECRET, SECRET]
    assert SECRET not in repr(other_web.requests) and other_web.requests[0].headers["accept"] == "a/b"


def test_redirects_of_a_post(web, other_web):
    web.routes["/end"] = lambda request: {"method": request.method, "body": request.body.decode()}
    for status, target in ((303, "/end"), (307, "/end"), (308, other_web.url), (301, "/301"), (302, "ftp:x")):
        web.routes[f"/{status}"] = Reply(status=status, headers={"Location": target})
    assert rows("http", web.url + "/303", "--field", "a=1") == [{"method": "GET", "body": ""}]
    assert rows("http", web.url + "/307", "--field", "a=1") == [{"method": "POST", "body": '{"a":1}'}]
    assert "another origin" in gratum("http", web.url + "/308", "--field", "a=1").stderr
    assert "more than 20" in gratum("http", web.url + "/301").stderr
    assert gratum("http", web.url + "/302").status == 1
    assert other_web.requests == []


def test_certificates_are_verified(tmp_path):
    with web_server({"/a.json": [{"id": 1}]}, tmp_path) as server:
        refused = shell(f"gratum http {server.url}/a.json")
        assert (refused.status, server.requests) == (1, [])
        assert "certificate" in refused.stderr and "SSL_CERT_FILE" in refused.stderr
        trusted = shell(f"gratum read {server.url}/a.json", env={"SSL_CERT_FILE": str(server.certificate)})
        assert trusted.rows == [{"id": 1}]


def test_a_request_for_each_row_shares_connections(web):
    web.routes["/"] = lambda request: {"got": request.query["id"]}
    outer = [{"id": f"{number} &/?"} for number in range(100)]
    found = rows("exchange", "-j", 8, f"http {web.url}/?id={{id}}", stdin=outer)
    assert found == [{"got": row["id"]} for row in outer]
    assert len({request.client_port for request in web.requests}) <= 8


@pytest.mark.parametrize(
    "tail",
    [
        "?f=a eq 'b'&key=s3cret",
        "#token=s3cret",
        "#s3cret",
        "?s3cret",
        '?a="b"#s3cret',
        "?to=a@b.org&key=s3cret",
    ],
)
@pytest.mark.parametrize("login", ["", "me:s3cret@", "me:a s3cret@"])
def test_no_part_of_a_url_leaks(web, login, tail):
    web.routes["/a.json"] = [{"id": 1}]
    url = web.url.replace("://", f"://{login}") + f"/a.json{tail}"
    marked = ["json", url, "--source-field", "file"]
    for words in (marked, ["http", url], ["run", shlex.join(marked)], ["json", url.replace("a.json", "b")]):
        result = gratum(*words)
        assert ".json" in result.stderr or result.status == 1
        assert "s3cret" not in result.stdout + result.stderr


@pytest.mark.parametrize("format", ["json", "xlsx", "parquet"])
def test_a_body_with_no_type_or_name_is_told_by_its_start(web, format):
    rows("save", "body", "--format", format, stdin=[{"id": 1}])
    body = b"\xef\xbb\xbf" * (format == "json") + Path("body").read_bytes()
    web.routes["/"] = Reply(body, "application/octet-stream")
    assert rows("http", web.url) == [{"id": 1}]


def test_a_7z_by_way_of_a_temporary_file_like_those_of_windows(web, monkeypatch):
    import py7zr

    with py7zr.SevenZipFile("a.7z", "w") as archive:
        archive.writestr("id\n1\n", "a.csv")
    web.routes["/a.7z"] = Reply(Path("a.7z").read_bytes(), "application/x-7z-compressed")
    monkeypatch.setattr(tempfile, "TemporaryFile", tempfile.NamedTemporaryFile)
    assert rows("csv", web.url + "/a.7z::a.csv") == [{"id": 1}]
