"""OAuth, forms and rates."""

from base64 import b64encode
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest
from servers.web import Reply, in_turn
from support import gratum, rows

from gratum_cli.locations.http.rate import parse_rate

SECRET = "s3cret +/é"
IDS = [{"id": n} for n in range(1, 7)]


def form(request):
    return dict(parse_qsl(request.body.decode(), keep_blank_values=True))


@pytest.fixture
def api(web, other_web, monkeypatch):
    """It takes the latest token, and each for `uses` requests."""
    monkeypatch.setenv("SECRET", SECRET)
    api = SimpleNamespace(tokens=[], uses=99, used=0, url=web.url + "/rows")
    api.options = [
        "--oauth-url",
        other_web.url + "/token",
        "--client-id",
        "me",
        "--client-secret-env",
        "SECRET",
    ]

    def issue(request):
        api.tokens.append(f"t0ken-{len(api.tokens)}")
        api.used = 0
        return {"access_token": api.tokens[-1], "token_type": "Bearer", "expires_in": "3600"}

    def answer(request):
        api.used += 1
        sent, page = request.headers.get("authorization"), int(request.query.get("page", 1))
        if sent != f"Bearer {api.tokens[-1]}" or api.used > api.uses:
            return Reply(f"{sent} is stale", status=401)
        return IDS[page - 1 : page]

    api.issue = other_web.routes["/token"] = issue
    web.routes["/rows"] = answer
    return api


def test_the_token_request(api, other_web):
    assert rows("http", api.url, *api.options, "--scope", "read", "--scope", "write") == IDS[:1]
    (request,) = other_web.requests
    assert form(request) == {"grant_type": "client_credentials", "scope": "read write"}
    assert request.headers["authorization"] == "Basic " + b64encode(b"me:s3cret+%2B%2F%C3%A9").decode()


def test_a_server_that_wants_the_secret_in_the_body(api, other_web):
    other_web.routes["/token"] = lambda request: (
        api.issue(request) if form(request).get("client_secret") == SECRET else Reply(status=400)
    )
    api.uses = 3
    assert rows("http", api.url, *api.options, "--page-param", "page") == IDS
    assert len(other_web.requests) == len(api.tokens) + 1


def test_a_401_renews_the_token(api):
    api.uses = 2
    assert rows("http", api.url, *api.options, "--page-param", "page") == IDS and len(api.tokens) == 4
    assert "loaded 6" in gratum("post", api.url, *api.options, stdin=IDS).stderr


def test_a_token_is_renewed_before_it_expires(api, web, monkeypatch):
    monkeypatch.setattr("gratum_cli.apis.oauth.time", lambda: 1795 * len(web.requests))
    assert gratum("post", api.url, *api.options, stdin=IDS).status == 0
    assert (len(web.requests), len(api.tokens)) == (6, 3)


def test_workers_share_a_token(api):
    assert (
        len(rows("exchange", "-j", 4, f"http {api.url}?page={{id}} {' '.join(api.options)}", stdin=IDS)) == 6
    )
    assert len(api.tokens) == 1


def test_a_second_401_fails_and_shows_no_token(api, web):
    api.uses = 0
    result = gratum("http", api.url, *api.options)
    assert result.status == 1 and len(web.requests) == 2
    assert "401" in result.stderr and "t0ken" not in result.stderr


def test_a_refused_client_asks_no_more_and_shows_no_secret(api, web, other_web):
    other_web.routes["/token"] = lambda request: Reply(
        {"error": "invalid_client", "got": [request.body.decode(), form(request)]}, status=401
    )
    pipeline = f"http {api.url} {' '.join(api.options)}"
    result = gratum("exchange", pipeline, "--rejects", "bad.jsonl", "--stats", "stats", stdin=IDS)
    assert len(other_web.requests) == 2 and not web.requests and "invalid_client" in result.stderr
    assert "s3cret" not in result.stderr + Path("bad.jsonl").read_text() + Path("stats").read_text()


def test_the_token_stays_with_its_origin(api, web, other_web):
    web.routes["/rows"] = Reply(status=302, headers={"Location": other_web.url + "/there"})
    other_web.routes["/there"] = Reply(status=401)
    assert gratum("http", api.url, *api.options).status == 1 and len(api.tokens) == 1
    assert "authorization" not in other_web.requests[-1].headers


def test_no_token_gets_into_the_state(api, web):
    web.routes["/rows"] = lambda request: [{"seen": request.headers["authorization"]}]
    for step in ("unseen seen", "remember last=max(seen)"):
        gratum("run", "--state", "state.json", f"http {api.url} {' '.join(api.options)} | {step}")
        assert "t0ken" not in Path("state.json").read_text()


@pytest.mark.parametrize("answer", ["<html>", [], {"access_token": "a\nb"}, {"token": "t0ken"}])
def test_an_answer_without_a_token(api, other_web, answer):
    other_web.routes["/token"] = answer
    result = gratum("http", api.url, *api.options)
    assert result.status == 1 and "no access_token" in result.stderr and "t0ken" not in result.stderr


def test_a_busy_token_server_is_asked_again(api, web, other_web, waits):
    other_web.routes["/token"] = in_turn(Reply(status=503), {"access_token": "t0ken"})
    web.routes["/rows"] = IDS
    assert rows("http", api.url, *api.options) == IDS and len(waits) == 1


def test_options_that_do_not_go_together(api, web):
    for options in (
        api.options[:4],
        ["--scope", "a"],
        [*api.options, "--user", "a"],
        ["--form", "a=1", "--body", "{}"],
    ):
        assert gratum("http", api.url, *options).status == 2
    assert gratum("exchange", f"http {api.url} --rate 5/s", "--cluster", web.url, stdin=IDS).status == 2
    assert not web.requests


def test_a_form_keeps_text_as_text(web):
    web.routes["/"] = IDS
    rows("exchange", f"http {web.url} --form q={{q}} --form e=", stdin=[{"q": "a&b=c +é"}])
    (request,) = web.requests
    assert (request.method, request.headers["content-type"]) == ("POST", "application/x-www-form-urlencoded")
    assert form(request) == {"q": "a&b=c +é", "e": ""}


def test_pages_are_counted_in_a_form(web):
    web.routes["/"] = lambda request: IDS[int(form(request)["from"]) :][:4]
    assert rows("http", web.url, "--form", "from=1", "--offset-param", "from") == IDS[1:]


def test_a_password_in_a_form_does_not_show(web):
    web.routes["/"] = lambda request: Reply(request.body, status=400)
    assert "password=***" in gratum("http", web.url, "--form", f"password={SECRET}").stderr


@pytest.mark.parametrize(
    ("text", "seconds"), [("5/s", 0.2), ("120/min", 0.5), ("2/hour", 1800), ("0.5/s", 2), ("5/10s", 2)]
)
def test_rates(text, seconds):
    assert parse_rate(text) == seconds


@pytest.mark.parametrize("text", ["5", "0/s", "-1/s", "5/ms", "5/0s", "fast"])
def test_a_wrong_rate(web, text):
    assert gratum("http", web.url, "--rate", text).status == 2


@pytest.mark.parametrize("pipeline", ["http URL --rate 1/min", "range 1 | exchange 'http URL --rate 1/min'"])
def test_workers_share_a_rate(web, waits, pipeline):
    web.routes["/"] = IDS[:1]
    assert len(rows("exchange", "-j", 3, pipeline.replace("URL", web.url), stdin=IDS)) == 6
    assert len(waits) == 5 and all(0 < seconds <= 60 for seconds in waits)
