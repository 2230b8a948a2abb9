"""OpenSSH's server on loopback, for the current user and with keys of its own.

with ssh_server(folder) as server:
    subprocess.run(["gratum", "read", server.url(folder / "a.csv")], env=os.environ | server.env)
"""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

SSHD = shutil.which("sshd", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"]))


@dataclass
class SshServer:
    port: int
    user: str
    identity: Path
    known_hosts: Path
    config: Path  # for `sftp -F`; it calls the server "test"
    log: Path

    @property
    def env(self):
        """All that gratum needs to log in, and nothing of the developer's."""
        return {
            "GRATUM_SSH_IDENTITY": str(self.identity),
            "GRATUM_SSH_KNOWN_HOSTS": str(self.known_hosts),
            "GRATUM_SSH_CONFIG": str(self.config),
            "SSH_AUTH_SOCK": "",
        }

    def url(self, path):
        return f"sftp://{self.user}@127.0.0.1:{self.port}{quote(str(path), safe='/*')}"


def make_key(path, kind="ed25519", passphrase=""):
    """Write a private key, and return the public one."""
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-C", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text().strip()


@contextmanager
def ssh_server(folder, sftp_options=""):
    """Its files go in `folder`. `sftp_options` are sftp-server's, such as -R for read-only."""
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    import pwd  # here, since Windows lacks it and every test imports this file

    if os.geteuid() == 0:  # as root, sshd wants the empty folder that its service would make
        os.makedirs("/run/sshd", mode=0o755, exist_ok=True)
    host_key = make_key(folder / "host_key")
    make_key(folder / "other_host_key", "ecdsa")
    (folder / "authorized_keys").write_text(make_key(folder / "identity") + "\n")
    with _listening(folder, sftp_options) as port:
        files = (folder / name for name in ("identity", "known_hosts", "config", "sshd.log"))
        server = SshServer(port, pwd.getpwuid(os.getuid()).pw_name, *files)
        server.known_hosts.write_text(f"[127.0.0.1]:{port} {host_key}\n")
        server.config.write_text(
            f"Host test\n HostName 127.0.0.1\n Port {port}\n User {server.user}\n IdentityAgent none\n"
            f' IdentityFile "{server.identity}"\n UserKnownHostsFile "{server.known_hosts}"\n BatchMode yes\n'
        )
        yield server


@contextmanager
def _listening(folder, sftp_options):
    log = folder / "sshd.log"
    for _ in range(5):  # another process may take the free port first
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "sshd_config").write_text(
            f'ListenAddress 127.0.0.1:{port}\nHostKey "{folder}/host_key"\nHostKey "{folder}/other_host_key"\n'
            f'AuthorizedKeysFile "{folder}/authorized_keys"\nPidFile none\nStrictModes no\nPermitUserRC no\n'
            "PermitRootLogin prohibit-password\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"PermitOpen 127.0.0.1:{port}\nSubsystem sftp internal-sftp {sftp_options}\n"
        )
        log.write_text("")
        process = subprocess.Popen([SSHD, "-D", "-f", folder / "sshd_config", "-E", log])
        try:
            deadline = time.monotonic() + 30
            while process.poll() is None and time.monotonic() < deadline:
                if "Server listening" in log.read_text():
                    yield port
                    return
                time.sleep(0.02)
        finally:
            process.terminate()
            process.wait()
    raise RuntimeError(f"sshd did not start: {log.read_text()}")
