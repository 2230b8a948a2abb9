import shutil
import socket
import stat
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import paramiko
import pytest
from servers.sshd import make_key
from support import gratum, rows

PASSWORD = "p@ss/w:rd 1"


@pytest.fixture
def place(bare_sshd, tmp_path):
    """The arguments that list one file, less the keys."""
    (tmp_path / "a.csv").write_text("id\n1\n")
    return ["ssh", f"127.0.0.1:{tmp_path}/a.csv", "--port", bare_sshd.port]


@pytest.fixture
def password_server(home):
    """OpenSSH takes only the passwords of system accounts, so this one is paramiko's."""
    server = SimpleNamespace(names=["a.csv"], passwords=[])
    key, transports = paramiko.ECDSAKey.generate(), []

    def facts(name):
        attributes = paramiko.SFTPAttributes()
        attributes.filename, attributes.st_mode = name, stat.S_IFDIR if name == "/" else stat.S_IFREG
        return attributes

    class Logins(paramiko.ServerInterface):
        def check_auth_password(self, user, password):
            server.passwords.append(password)
            return paramiko.AUTH_SUCCESSFUL if password == PASSWORD else paramiko.AUTH_FAILED

        def check_channel_request(self, kind, number):
            return paramiko.OPEN_SUCCEEDED

    class File(paramiko.SFTPHandle):
        def read(self, offset, length):
            return b"id\n1\n"[offset : offset + 2]

    class Files(paramiko.SFTPServerInterface):
        def stat(self, path):
            return paramiko.SFTP_NO_SUCH_FILE if "*" in path else facts(path)

        def list_folder(self, path):
            return list(map(facts, server.names))

        def open(self, path, flags, attributes):
            return File()

    def accept():
        with suppress(OSError):
            while True:
                transports.append(transport := paramiko.Transport(listener.accept()[0]))
                transport.add_server_key(key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Files)
                transport.start_server(threading.Event(), Logins())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server.port = listener.getsockname()[1]
        (home / ".ssh/known_hosts").write_text(
            f"[127.0.0.1]:{server.port} {key.get_name()} {key.get_base64()}"
        )
        threading.Thread(target=accept, daemon=True).start()
        yield server
        listener.shutdown(socket.SHUT_RDWR)
    for transport in transports:
        transport.close()


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ("", "unknown"),
        ("127.0.0.1 {right}", "unknown"),
        ("*,!{host} {right}", "unknown"),
        ("# {host} {right}", "unknown"),
        ("{host} {wrong}", "has changed"),
        ("{host} {right}\n@revoked * {right}", "revoked"),
        ("{hashed} {right}", None),
        ("{host} {second}", None),
        ("{host} {wrong}\nother,{host}\t{right} a comment", None),
        ("@cert-authority * {wrong}\n|1|bad a b\nbad line\n[127.0.0.?]:* {right}", None),
    ],
)
def test_host_keys(bare_sshd, place, home, known, message):
    host, right = bare_sshd.known_hosts.read_text().strip().split(" ", 1)
    keys = {"right": right, "wrong": make_key(home / "wrong")}
    keys["second"] = bare_sshd.identity.with_name("other_host_key.pub").read_text().strip()
    text = known.format(host=host, hashed=paramiko.HostKeys.hash_host(host), **keys)
    (home / ".ssh/known_hosts").write_text(text)
    result = gratum(*place, "--identity", bare_sshd.identity)
    assert (result.status, len(result.rows)) == ((1, 0) if message else (0, 1))
    assert not message or (message in result.stderr and "SHA256:" in result.stderr)
    assert (home / ".ssh/known_hosts").read_text() == text


def test_keys_that_do_not_work(bare_sshd, place):
    make_key(Path("wrong"))
    Path("junk").write_text("no key")
    for key, message in (("wrong", "refused"), ("junk", "refused"), ("absent", "absent: No such file")):
        result = gratum(*place, "--known-hosts", bare_sshd.known_hosts, "--identity", key)
        assert result.status == 1 and message in result.stderr


def test_the_usual_key_with_a_passphrase(bare_sshd, place, home):
    shutil.copy(bare_sshd.known_hosts, home / ".ssh")
    key = shutil.copy(bare_sshd.identity, home / ".ssh/id_ed25519")
    subprocess.run(["ssh-keygen", "-qp", "-a1", "-P", "", "-N", PASSWORD, "-f", key], check=True)
    assert "passphrase" in gratum(*place).stderr
    assert gratum(*place, "--password-env", "P", env={"P": PASSWORD}).status == 0


def test_agent(bare_sshd, place, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", "./agent")  # the path of a socket must be short
    with subprocess.Popen(["ssh-agent", "-D", "-a", "./agent"], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", bare_sshd.identity], check=True)
            assert len(rows(*place, "--known-hosts", bare_sshd.known_hosts)) == 1
        finally:
            agent.terminate()


@pytest.mark.parametrize("way", ["", "ProxyJump test", "ProxyCommand ssh -F {config} -W %h:%p test"])
def test_the_users_config(bare_sshd, home, tmp_path, way):
    Path("a.csv").write_text("id\n1\n")
    (home / ".ssh/hosts").write_text(
        bare_sshd.config.read_text().replace("Host test", "Host test far # both")
    )
    (home / ".ssh/config").write_text(f"Include host*\nHost far\n {way.format(config=bare_sshd.config)}\n")
    before = bare_sshd.log.read_text().count("Accepted")
    assert rows("csv", f"sftp://far{tmp_path}/a.csv") == [{"id": 1}]
    assert bare_sshd.log.read_text().count("Accepted") - before == (2 if way else 1)


def test_passwords_work_and_never_show(password_server):
    port, env = password_server.port, {"P": PASSWORD}
    listed = gratum("ssh", "me@127.0.0.1:/", "--port", port, "--password-env", "P", env=env)
    in_url = f"sftp://me:p%40ss%2Fw%3Ard%201@127.0.0.1:{port}/"
    results = [
        gratum("exchange", "read {path}", stdin=listed.stdout, env=env),
        gratum(
            "csv",
            "sftp://127.0.0.1/a.csv",
            env={"GRATUM_SSH_PASSWORD": PASSWORD, "GRATUM_SSH_PORT": str(port)},
        ),
        gratum("csv", in_url + "*.csv", "--source-field", "from"),
    ]
    assert [result.rows[0]["id"] for result in results] == [1, 1, 1]
    shown = repr([listed, *results, gratum("ssh", in_url)])
    assert "p@ss" not in shown and "p%40ss" not in shown


@pytest.mark.parametrize("command", ["read", "ssh"])
def test_a_location_from_data_cannot_choose_a_variable_to_send(password_server, command):
    env = {"P": PASSWORD, "OTHER": "another secret"}
    listed = gratum("ssh", "me@127.0.0.1:/", "--port", password_server.port, "--password-env", "P", env=env)
    edited = listed.stdout.replace("password-env=P", "password-env=OTHER")
    result = gratum("exchange", command + " {path}", stdin=edited, env=env)
    assert result.status == 1 and "no password is sent" in result.stderr
    assert password_server.passwords == [PASSWORD]


def test_a_wrong_password(password_server):
    result = gratum("csv", f"sftp://me:not-this-one@127.0.0.1:{password_server.port}/a.csv")
    assert result.status == 1 and "refused" in result.stderr and "not-this-one" not in result.stderr


def test_an_unknown_server_is_not_told_the_password(password_server, home):
    (home / ".ssh/known_hosts").unlink()
    assert gratum("csv", f"sftp://me:word@127.0.0.1:{password_server.port}/a.csv").status == 1
    assert password_server.passwords == []


@pytest.mark.parametrize("name", ["../out.csv", "{}/out.csv"])
def test_a_listed_name_cannot_leave_the_folder(password_server, tmp_path, name):
    password_server.names = [name.format(tmp_path)]
    login = ["--port", password_server.port, "--password-env", "P"]
    assert gratum("ssh", "127.0.0.1:/", *login, "--download", "in", env={"P": PASSWORD}).status == 1
    assert list(tmp_path.iterdir()) == []


def test_a_silent_server_and_a_closed_port():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        words = ["ssh", "127.0.0.1:", "--port", silent.getsockname()[1], "--timeout", 0.2]
        assert "refused" in gratum(*words).stderr
        silent.listen()
        result = gratum(*words)
    assert result.status == 1 and "cannot connect" in result.stderr


@pytest.mark.parametrize("place", ["", "me@:a", "a b:c", "ftp://host/a", "sftp://me;a=b@host/c"])
def test_wrong_places(place):
    assert gratum("ssh", place).status == 2


@pytest.mark.parametrize("command", ["false", "no-such-program", "sleep 60"])
def test_a_proxy_command_that_leads_nowhere(home, command):
    (home / ".ssh/config").write_text(f"Host far\n HostName 127.0.0.1\n ProxyCommand {command}\n")
    result = gratum("ssh", "far:a.csv", "--timeout", 0.3)
    assert result.status == 1 and "cannot connect" in result.stderr
