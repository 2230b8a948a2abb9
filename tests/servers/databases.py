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
from urllib.parse import urlsplit

USER, PASSWORD, DATABASE = "gratum", "s3cret-word", "shop"
_FIRST_USER = (
    f"CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4;\n"
    f"CREATE USER {USER}@'127.%' IDENTIFIED BY '{PASSWORD}';\n"
    f"GRANT ALL ON *.* TO {USER}@'127.%' WITH GRANT OPTION;\n"
)


def find(program):
    """Its path, on PATH or where Debian puts it; None if it is not installed."""
    postgres = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    return shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *postgres, "/usr/sbin"]))


def find_mysql():
    """MariaDB has a link that is called mysqld too."""
    found = (shutil.which("mysqld", path=folder) for folder in os.get_exec_path())
    return next((path for path in found if path and Path(path).resolve().name == "mysqld"), None)


@contextmanager
def postgres(host="127.0.0.1", tls=None):
    """Gives the URL of an empty database."""
    import psycopg

    programs = Path(find("initdb")).resolve().parent
    with _folder() as folder:
        data, port = folder / "data", free_port()
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = ["-U", USER, "--pwfile", folder / "password", "-A", "scram-sha-256", "-E", "UTF8"]
        _run(folder, programs / "initdb", data, *options, "--no-locale", "--no-sync")
        server = [programs / "postgres", "-D", data, "-h", host, "-p", port, "-k", "", "-F"]
        url = f"postgresql://{USER}:{PASSWORD}@{host}:{port}/"
        if tls:
            pem = _own_copy(folder, tls)
            server += ["-c", "ssl=on", "-c", f"ssl_cert_file={pem}", "-c", f"ssl_key_file={pem}"]
        with open(data / "pg_hba.conf", "a") as rules:
            rules.write("host all all 127.0.0.0/8 scram-sha-256\n")

        def set_up():
            with psycopg.connect(url + "postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {DATABASE}")

        with _serving(folder, server, set_up, stop=signal.SIGQUIT):
            yield url + DATABASE


@contextmanager
def mariadb(host="127.0.0.1", tls=None):
    """Gives the URL of an empty database."""
    import pymysql

    with _folder() as folder:
        port = free_port()
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=16M"]
        _run(folder, find("mariadb-install-db"), *common, "--skip-test-db", "--skip-name-resolve")
        (folder / "init.sql").write_text(_FIRST_USER)
        (folder / "init.sql").chmod(0o644)
        server = [find("mariadbd"), *common, f"--bind-address={host}", f"--port={port}", "--socket=socket"]
        server += [
            f"--init-file={folder}/init.sql",
            "--skip-name-resolve",
            "--innodb-flush-log-at-trx-commit=0",
        ]
        pem = tls and _own_copy(folder, tls)
        server += [f"--ssl-cert={pem}", f"--ssl-key={pem}"] if tls else ["--skip-ssl"]

        def connect():
            pymysql.connect(host=host, port=port, user=USER, password=PASSWORD).close()

        with _serving(folder, server, connect):
            yield f"mysql://{USER}:{PASSWORD}@{host}:{port}/{DATABASE}"


@contextmanager
def mysql():
    """Gives the URL of an empty database."""
    import pymysql

    with _folder() as folder:
        port = free_port()
        # It may be installed where only its owner can run it, and is root if it is told to be.
        common = [
            find_mysql(),
            "--no-defaults",
            f"--datadir={folder}/data",
            *["--user=root"] * (not os.geteuid()),
        ]
        common += [
            "--innodb-redo-log-capacity=16M",
            "--innodb-flush-method=nosync",
            "--skip-innodb-doublewrite",
        ]
        common += ["--skip-log-bin", "--performance-schema=OFF", "--innodb-flush-log-at-trx-commit=0"]
        _run(folder, *common, "--initialize-insecure", account={})
        (folder / "init.sql").write_text(_FIRST_USER)
        server = [*common, "--bind-address=127.0.0.1", f"--port={port}", "--socket=socket", "--mysqlx=OFF"]
        server += [f"--init-file={folder}/init.sql", "--skip-name-resolve"]

        def connect():
            pymysql.connect(host="127.0.0.1", port=port, user=USER, password=PASSWORD).close()

        with _serving(folder, server, connect, account={}):
            yield f"mysql://{USER}:{PASSWORD}@127.0.0.1:{port}/{DATABASE}"


@contextmanager
def pgbouncer(url):
    """Gives the URL of the same database, through one server connection that all clients take turns on."""
    import psycopg

    with _folder() as folder:
        port, behind = free_port(), urlsplit(url).port
        (folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        (folder / "settings").write_text(
            f"[databases]\n* = host=127.0.0.1 port={behind}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        for name in ("users", "settings"):
            (folder / name).chmod(0o644)
        pooled = url.replace(f":{behind}/", f":{port}/")
        with _serving(folder, [find("pgbouncer"), "settings"], lambda: psycopg.connect(pooled).close()):
            yield pooled


@contextmanager
def mongodb(host="127.0.0.1", tls=None):
    """Gives the URL of an empty database."""
    import pymongo

    with _folder() as folder:
        port = free_port()
        server = [
            find("mongod"),
            "--dbpath",
            folder,
            "--bind_ip",
            ",".join({"127.0.0.1", host}),
            "--port",
            port,
        ]
        if tls:
            server += ["--tlsMode", "preferTLS", "--tlsCertificateKeyFile", tls, "--tlsCAFile", tls]
            server += ["--tlsAllowConnectionsWithoutCertificates"]

        def set_up():
            with pymongo.MongoClient("127.0.0.1", port, serverSelectionTimeoutMS=1000) as client:
                client.admin.command("createUser", USER, pwd=PASSWORD, roles=["root"])

        # It may be installed where only its owner can run it, and does not mind being root.
        with _serving(folder, [*server, "--auth", "--nounixsocket"], set_up, account={}):
            yield f"mongodb://{USER}:{PASSWORD}@{host}:{port}/{DATABASE}?authSource=admin"


def _own_copy(folder, tls):
    """`tls` is a file with a certificate and its key, which no one but the server may read."""
    copy = Path(shutil.copy(tls, folder))
    copy.chmod(0o600)
    os.chown(copy, folder.stat().st_uid, -1)
    return copy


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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _start(folder, words, account):
    account = _account() if account is None else account
    with open(folder / "log", "ab") as log:
        environment = os.environ | {"TMPDIR": str(folder)}
        return subprocess.Popen(
            list(map(str, words)), cwd=folder, env=environment, stdout=log, stderr=log, **account
        )


def _run(folder, *words, account=None):
    if _start(folder, words, account).wait():
        raise RuntimeError((folder / "log").read_text()[-3000:])


@contextmanager
def _serving(folder, words, first_use, stop=None, account=None):
    """Its data is thrown away, so it need not stop gently."""
    server = _start(folder, words, account)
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
        server.send_signal(stop or signal.SIGKILL)
        server.wait()
