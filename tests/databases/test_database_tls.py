"""The servers are on 127.0.0.2, which counts as another machine."""

import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest
from servers import databases as servers
from support import gratum, need

from gratum_cli.databases import tls

HOST = "127.0.0.2"
# The program, the command and its argument, and the URL options that trust a CA and that skip the check.
KINDS = {
    "postgres": ("initdb", "sql", "SELECT 1", "sslrootcert", "sslmode=require"),
    "mariadb": ("mariadbd", "sql", "SELECT 1", "ssl_ca", "ssl_check_hostname=false"),
    "mongodb": ("mongod", "mongo", "things", "tlsCAFile", "tlsInsecure=true"),
}
PLAIN = {"postgres": "sslmode=disable", "mariadb": "ssl-mode=DISABLED", "mongodb": "tls=false"}
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, only 127.0.0.1 is loopback")


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


def certificate(address):
    need(which("openssl"), "OpenSSL")
    words = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -keyout key.pem -out ca.pem"
    subprocess.run(
        [*words.split(), "-addext", f"subjectAltName=IP:{address}"], check=True, capture_output=True
    )
    Path("both.pem").write_text(Path("ca.pem").read_text() + Path("key.pem").read_text())
    return Path("both.pem").absolute()


def server(kind, pem=None):
    need(servers.find(KINDS[kind][0]), kind)
    return getattr(servers, kind)(HOST, pem)


def attempt(kind, url, option="", env=None):
    """Whether it got in, and what it said."""
    _, command, argument, *_ = KINDS[kind]
    url += option and ("&" if "?" in url else "?") + option
    result = gratum(command, url, argument, "--timeout", 2, env=env)
    return result.status == 0 or "has no collection" in result.stderr, result.stderr


def test_a_server_that_offers_tls_is_verified(kind):
    *_, trust, skip = KINDS[kind]
    with server(kind, certificate(HOST)) as url:
        connected, said = attempt(kind, url)
        assert not connected and f"{trust}=FILE" in said and skip in said
        for connected, said in (
            attempt(kind, url, f"{trust}=ca.pem"),
            attempt(kind, url, skip),
            attempt(kind, url, env={"SSL_CERT_FILE": str(Path("ca.pem").absolute())}),
        ):
            assert connected and "no TLS" not in said, said


def test_a_trusted_certificate_for_another_name_is_refused(kind):
    with server(kind, certificate("127.0.0.3")) as url:
        connected, said = attempt(kind, url, env={"SSL_CERT_FILE": str(Path("ca.pem").absolute())})
        assert not connected and "certificate" in said


def test_a_server_with_no_tls_is_used_only_at_a_private_address(kind, monkeypatch):
    with server(kind) as url:
        urls = [url]
        if kind == "postgres":  # which has more ways to name a host
            urls += [
                url.replace(HOST, f"127.0.0.1:{servers.free_port()},{HOST}"),
                url.replace(HOST, "") + f"?host={HOST}",
            ]
        for each in urls:
            connected, said = attempt(kind, each)
            assert connected and "offers no TLS" in said, said
        monkeypatch.setattr("gratum_cli.databases.tls.is_public", lambda host: host == HOST)
        for each in urls:
            connected, said = attempt(kind, each)
            assert not connected and "public address" in said and PLAIN[kind] in said, said
        assert attempt(kind, url, PLAIN[kind])[0]


def test_which_addresses_are_public(monkeypatch):
    """Nothing is looked up, and nothing connects."""

    def is_public(*addresses):
        monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (a, 0)) for a in addresses])
        return tls.is_public("db")

    assert not is_public(
        "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "127.0.0.2", "fd00::1", "fe80::1%1"
    )
    assert is_public("172.32.0.1") and is_public("2a00::1") and is_public("10.1.2.3", "11.1.2.3")
