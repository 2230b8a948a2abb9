"""Database servers on loopback, each started from its program in a temporary folder."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

USER, PASSWORD, DATABASE = "gratum", "s3cret-word", "shop"


def find(program):
    """Its path, on PATH or where Debian puts it; None if it is not installed."""
    postgres = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    return shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *postgres, "/usr/sbin"]))


@contextmanager
def postgres():
    """Gives the URL of an empty database."""
    import psycopg

    programs = Path(find("initdb")).resolve().parent
    with _folder() as folder:
        data, port = folder / "data", _free_port()
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = ["-U", USER, "--pwfile", folder / "password", "-A", "scram-sha-256", "-E", "UTF8"]
        _run(folder, programs / "initdb", data, *options, "--no-locale", "--no-sync")
        server = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        url = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{port}/"

        def set_up():
            with psycopg.connect(url + "postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {DATABASE}")

        with _serving(folder, server, set_up, stop=signal.SIGQUIT):
            yield url + DATABASE


@contextmanager
def mariadb():
    """Gives the URL of an empty database."""
    import pymysql

    with _folder() as folder:
        port = _free_port()
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        _run(folder, find("mariadb-install-db"), *common, "--skip-test-db", "--skip-name-resolve")
        (folder / "init.sql").write_text(
            f"CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4;\n"
            f"CREATE USER {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER}@'127.0.0.1';\n"
        )
        (folder / "init.sql").chmod(0o644)
        server = [find("mariadbd"), *common, "--bind-address=127.0.0.1", f"--port={port}", "--socket=socket"]
        server += [
            f"--init-file={folder}/init.sql",
            "--skip-name-resolve",
            "--innodb-flush-log-at-trx-commit=0",
        ]

        def connect():
            pymysql.connect(host="127.0.0.1", port=port, user=USER, password=PASSWORD).close()

        with _serving(folder, server, connect):
            yield f"mysql://{USER}:{PASSWORD}@127.0.0.1:{port}/{DATABASE}"


@contextmanager
def mongodb():
    """Gives the URL of an empty database."""
    import pymongo

    with _folder() as folder:
        port = _free_port()
        server = [find("mongod"), "--dbpath", folder, "--bind_ip", "127.0.0.1", "--port", port]

        def set_up():
            with pymongo.MongoClient("127.0.0.1", port, serverSelectionTimeoutMS=1000) as client:
                client.admin.command("createUser", USER, pwd=PASSWORD, roles=["root"])

        # It may be installed where only its owner can run it, and does not mind being root.
        with _serving(folder, [*server, "--auth", "--nounixsocket"], set_up, account={}):
            yield f"mongodb://{USER}:{PASSWORD}@127.0.0.1:{port}/{DATABASE}?authSource=admin"


def _account():
    """PostgreSQL and MariaDB refuse to run as root."""
    if os.geteuid():
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def _folder():
    account = _account()
    # Root's own TMPDIR may be closed to others.
    with tempfile.TemporaryDirectory(prefix="gratum-server-", dir="/tmp" if account else None) as folder:
        if account:
            os.chown(folder, account["user"], account["group"])
        yield Path(folder)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _start(folder, words, account):
    with open(folder / "log", "ab") as log:
        environment = os.environ | {"TMPDIR": str(folder)}
        return subprocess.Popen(
            list(map(str, words)), cwd=folder, env=environment, stdout=log, stderr=log, **account
        )


def _run(folder, *words):
    if _start(folder, words, _account()).wait():
        raise RuntimeError((folder / "log").read_text()[-3000:])


@contextmanager
def _serving(folder, words, first_use, stop=signal.SIGKILL, account=None):
    """Its data is thrown away, so it need not stop gently."""
    server = _start(folder, words, _account() if account is None else account)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                first_use()
                break
            except Exception as error:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((folder / "log").read_text()[-3000:]) from error
                time.sleep(0.1)
        yield
    finally:
        server.send_signal(stop)
        server.wait()
