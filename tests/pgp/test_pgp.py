"""Against the real GnuPG, in both directions."""

import os
import random
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from support import GRATUM, gratum, need, rows, saved

PASSPHRASE = "correct hörse"
CONTENT = random.Random(1).randbytes(100_000)


class Gpg:
    def __init__(self, home):
        self.home = home

    def __call__(self, *words, passphrase="", stdin=b""):
        options = [
            "--homedir",
            self.home,
            "--batch",
            "--yes",
            "--trust-model",
            "always",
            "--s2k-count",
            "65536",
        ]
        options += ["--pinentry-mode", "loopback", "--passphrase", passphrase]
        return subprocess.run(["gpg", *options, *words], input=stdin, capture_output=True, check=True).stdout

    def make(self, name, kind, passphrase="", options=(), expiry="never"):
        address = f"{name}@example.com"
        self(*options, "--quick-gen-key", address, kind, "default", expiry, passphrase=passphrase)
        self.export(name, passphrase)

    def export(self, name, passphrase=""):
        address = f"<{name}@example.com>"
        Path(self.public(name)).write_bytes(self("--armor", "--export", address))
        Path(self.secret(name)).write_bytes(self("--export-secret-keys", address, passphrase=passphrase))

    def fingerprints(self, name):
        lines = self("--with-colons", "--list-keys", f"<{name}@example.com>").decode().splitlines()
        return [line.split(":")[9] for line in lines if line.startswith("fpr")]

    def public(self, name):
        return os.path.join(self.home, f"{name}.asc")

    def secret(self, name):
        return os.path.join(self.home, f"{name}.key")


@pytest.fixture(scope="module")
def gpg():
    need(shutil.which("gpg"), "GnuPG")
    # Not under pytest's folder: the path of the agent's socket must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "gpg-agent.conf").write_text("s2k-count 65536\n")
        gpg = Gpg(home)
        try:
            gpg.make("rsa", "default")
            gpg.make("ops", "future-default")
            gpg.make("devops", "future-default", PASSPHRASE)
            gpg.make("old", "future-default", options=["--faked-system-time", "20200101T000000"], expiry="1y")
            gpg("--quick-add-key", gpg.fingerprints("ops")[0], "cv25519", "encr")
            gpg.export("ops")
            yield gpg
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "all"], check=False)


@pytest.fixture(autouse=True)
def plain_file(clean_place, monkeypatch):
    Path("x.csv").write_bytes(CONTENT)
    monkeypatch.setenv("SECRET", PASSPHRASE)


def paths(*names):
    return [{"path": name} for name in names]


def encrypted(gpg, *options, passphrase=""):
    Path("y.csv.gpg").write_bytes(gpg(*options, stdin=CONTENT, passphrase=passphrase))
    return paths("y.csv.gpg")


@pytest.mark.parametrize("name", ["rsa", "ops", "devops"])
@pytest.mark.parametrize("armor", [[], ["--armor"]])
def test_both_ways(gpg, name, armor):
    found = rows("encrypt-pgp", "file", "--key", gpg.public(name), *armor, stdin=[{"file": "x.csv", "n": 1}])
    assert found == [{"file": "x.csv.gpg", "n": 1}] and Path("x.csv").read_bytes() == CONTENT
    assert Path("x.csv.gpg").read_bytes().startswith(b"-----BEGIN PGP MESSAGE") == bool(armor)
    assert gpg("-d", "x.csv.gpg", passphrase=PASSPHRASE) == CONTENT

    data = encrypted(gpg, *armor, "-r", f"<{name}@example.com>", "-e")
    assert rows("decrypt-pgp", "--key", gpg.secret(name), "--password-env", "SECRET", stdin=data) == paths(
        "y.csv"
    )
    assert Path("y.csv").read_bytes() == CONTENT and Path("y.csv.gpg").exists()
    assert sys.platform == "win32" or stat.S_IMODE(os.stat("y.csv").st_mode) == 0o600


def test_a_password_both_ways(gpg):
    rows("encrypt-pgp", "--password-env", "SECRET", stdin=paths("x.csv"))
    assert gpg("-d", "x.csv.gpg", passphrase=PASSPHRASE) == CONTENT
    rows("decrypt-pgp", "--password-env", "SECRET", stdin=encrypted(gpg, "-c", passphrase=PASSPHRASE))
    assert Path("y.csv").read_bytes() == CONTENT


def opens(gpg, name, path):
    options = ["--key", gpg.secret(name), "--password-env", "SECRET", "--output-dir", "out"]
    return gratum("decrypt-pgp", *options, stdin=paths(path)).status == 0


def test_any_of_several_recipients_can_decrypt(gpg):
    rows("encrypt-pgp", "--key", gpg.public("rsa"), "--key", gpg.public("ops"), stdin=paths("x.csv"))
    encrypted(gpg, "-r", "<rsa@example.com>", "-r", "<ops@example.com>", "-u", "rsa@", "-s", "-e")
    for path in ("x.csv.gpg", "y.csv.gpg"):
        assert [opens(gpg, name, path) for name in ("rsa", "ops", "devops")] == [True, True, False]


def test_every_key_and_subkey_is_tried(gpg):
    keys = [word for name in ("devops", "rsa", "ops") for word in ("--key", gpg.secret(name))]
    for subkey in gpg.fingerprints("ops")[1:]:
        assert rows("decrypt-pgp", *keys, stdin=encrypted(gpg, "-r", subkey + "!", "-e")) == paths("y.csv")


def test_a_recipient_picks_one_key_of_a_ring(gpg):
    Path("ring").write_text(
        "".join(Path(gpg.public(name)).read_text() for name in ("devops", "ops")), "utf-16"
    )
    for recipient in ("OPS@example.com", gpg.fingerprints("ops")[0]):
        rows("encrypt-pgp", "--key", "ring", "--recipient", recipient, stdin=paths("x.csv"))
        assert [opens(gpg, name, "x.csv.gpg") for name in ("ops", "devops")] == [True, False]
    for recipient, problem in (("ops", "several keys"), ("nobody", "no key")):
        result = gratum("encrypt-pgp", "--key", "ring", "--recipient", recipient, stdin=paths("x.csv"))
        assert result.status == 2 and problem in result.stderr


DAMAGE = {
    "middle": lambda data: data[:-50_000] + bytes([data[-50_000] ^ 1]) + data[-49_999:],
    "end": lambda data: data[:-1] + bytes([data[-1] ^ 1]),
    "half": lambda data: data[: len(data) // 2],
    "no check": lambda data: data[:-22],
    "no data": lambda data: data[: data[1] + 2],
    "empty": lambda data: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_leaves_no_plain_text(gpg, damage):
    data = encrypted(gpg, "-r", "<ops@example.com>", "-e")
    Path("y.csv.gpg").write_bytes(DAMAGE[damage](Path("y.csv.gpg").read_bytes()))
    result = gratum("decrypt-pgp", "--key", gpg.secret("ops"), stdin=data)
    assert (result.status, result.stdout) == (1, "") and "y.csv.gpg is damaged" in result.stderr
    assert sorted(os.listdir()) == ["x.csv", "y.csv.gpg"] and not os.listdir(os.environ["TMPDIR"])


def test_damage_past_what_the_library_holds_back_leaves_the_old_file(gpg):
    data = gpg("-z0", "-r", "<ops@example.com>", "-e", stdin=bytes(60 * 2**20))
    Path("x.csv.gpg").write_bytes(DAMAGE["middle"](data))
    assert gratum("decrypt-pgp", "--key", gpg.secret("ops"), stdin=paths("x.csv.gpg")).status == 1
    assert sorted(os.listdir()) == ["x.csv", "x.csv.gpg"] and Path("x.csv").read_bytes() == CONTENT


def test_a_message_that_was_never_encrypted_is_rejected(gpg):
    result = gratum("decrypt-pgp", "--key", gpg.secret("ops"), stdin=encrypted(gpg, "--store"))
    assert "is not encrypted" in result.stderr and not Path("y.csv").exists()


def test_a_key_that_cannot_serve_says_why(gpg, monkeypatch):
    monkeypatch.setenv("SECRET", "wrong guess")
    for words, problem in (
        (["decrypt-pgp", "--key", gpg.secret("devops")], "--password-env"),
        (["decrypt-pgp", "--key", gpg.secret("devops"), "--password-env", "SECRET"], "does not unlock"),
        (["decrypt-pgp", "--key", gpg.public("ops")], "is a public key"),
        (["encrypt-pgp", "--key", gpg.public("old")], "expired on 2020-12-31"),
        (["encrypt-pgp", "--key", "x.csv"], "holds no PGP key"),
        (["encrypt-pgp", "--key", "missing.asc"], "missing.asc"),
        (["encrypt-pgp"], "--key FILE"),
    ):
        result = gratum(*words, stdin=paths("x.csv"))
        assert result.status and problem in result.stderr and "wrong guess" not in result.stderr
    assert os.listdir() == ["x.csv"]


def test_no_input_and_no_earlier_output_is_overwritten(gpg):
    for name in ("a/n", "b/n", "out/x.csv.gpg"):
        Path(name).parent.mkdir()
        Path(name).write_text(name)
    data = paths("a/n", "b/n", "a/n", "x.csv", "out/x.csv.gpg", "gone", "", 5)
    options = ["--key", gpg.public("ops"), "--output-dir", "out", "--rejects", "r.jsonl"]
    found = [Path(row["path"]).name for row in rows("encrypt-pgp", *options, stdin=data)]
    assert found == ["n.gpg", "n.gpg", "x.csv.gpg.gpg"]
    assert [row["path"] for row in saved("r.jsonl")] == ["b/n", "x.csv", "gone", "", 5]
    assert gpg("-d", "out/n.gpg") == b"a/n" and Path("out/x.csv.gpg").read_text() == "out/x.csv.gpg"


def test_a_name_without_the_suffix_gets_another(gpg):
    encrypted(gpg, "-r", "<ops@example.com>", "-e")
    os.rename("y.csv.gpg", "y")
    assert rows("decrypt-pgp", "--key", gpg.secret("ops"), stdin=paths("y")) == paths("y.plain")


def test_a_member_of_an_archive_is_taken_byte_for_byte(gpg):
    with zipfile.ZipFile("b.zip", "w") as archive:
        archive.writestr("in/m.gz", CONTENT)
    assert rows("encrypt-pgp", "--key", gpg.public("ops"), stdin=paths("b.zip::in/m.gz")) == paths("m.gz.gpg")
    assert gpg("-d", "m.gz.gpg") == CONTENT and not os.listdir(os.environ["TMPDIR"])


def test_it_follows_save_in_one_process(gpg):
    rows("run", f"range 2 | save r.csv --emit | encrypt-pgp --key '{gpg.public('ops')}'")
    assert gpg("-d", "r.csv.gpg") == b"i\n1\n2\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory that Linux reports")
def test_memory_does_not_grow_with_the_file(gpg):
    def peak(*words, path):
        probe = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2)\n"
        probe += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        row = f'{{"path":"{path}"}}'.encode()
        return int(subprocess.check_output([sys.executable, "-c", probe, GRATUM, *words], input=row)) / 1024

    peaks = []
    for megabytes in (90, 170):
        with open("big", "wb") as file:
            file.truncate(megabytes * 2**20)
        encrypting = peak("encrypt-pgp", "--key", gpg.public("ops"), path="big")
        peaks.append(max(encrypting, peak("decrypt-pgp", "--key", gpg.secret("ops"), path="big.gpg")))
    os.remove("big")
    os.remove("big.gpg")
    assert peaks[1] < peaks[0] + 40, peaks
