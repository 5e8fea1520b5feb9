"""Real servers of protocols other than HTTP."""

import socket
import subprocess

from .programs import output_of
from .servers import Listener, Server
from .waiting import PATIENCE, wait_until


def free_port():
    with Listener() as listener:
        return listener.port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Sshd(Server):
    """OpenSSH, started for each connection. It lets USER in with `key_path`, and is not root, whoever we are."""

    USER = "tester"

    def __init__(self, directory):
        self._directory, self.key_path = directory, directory / "user_key"
        for key in ("host_key", "user_key"):
            output_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / key)
        self.host_key = (directory / "host_key.pub").read_text()
        (directory / "passwd").write_text(f"{self.USER}:*:1000:1000::{directory}:/bin/sh\n")
        (directory / "config").write_text(
            f"HostKey {directory}/host_key\nAuthorizedKeysFile {directory}/user_key.pub\nStrictModes no\n")
        super().__init__()

    def serve(self, connection):
        script = ("mount --bind passwd /etc/passwd; "
                  "exec unshare --map-user=1000 --map-group=1000 /usr/sbin/sshd -i -e -f $PWD/config")
        subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-ec", script], cwd=self._directory,
                       stdin=connection.socket, stdout=connection.socket, timeout=4 * PATIENCE)


class Redis:
    def __init__(self, directory):
        self.port = free_port()
        self._process = subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(self.port),
                                          "--save", ""], cwd=directory, stdout=subprocess.DEVNULL)

    def __enter__(self):
        wait_until(lambda: is_listening(self.port))
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def ask(self, *words):
        return output_of("redis-cli", "-p", self.port, *words).strip()
