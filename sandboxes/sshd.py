"""The SSH server of one sandbox: its settings, its keys, and how to log in."""

import os
import pwd
import shutil
from functools import cache
from pathlib import Path
from socket import socket
from tempfile import TemporaryDirectory

import asyncssh

from sandboxes.building import call
from sandboxes.spec import RUNTIME, TOOLBOX
from sandboxes.toolbox import toolbox

ARGV = (f"{TOOLBOX}/bin/sshd", "-i", "-e", "-f", f"{RUNTIME}/sshd_config")
GUEST = ("guest", "lean", "memory", "processes", "signals")

_CONFIG = f"""\
HostKey {RUNTIME}/host_key
AuthorizedKeysFile {RUNTIME}/authorized_keys
AuthenticationMethods publickey
StrictModes no
PidFile none
LogLevel ERROR
LoginGraceTime 0
PermitUserRC no
MaxSessions 64
AllowTcpForwarding remote
AllowStreamLocalForwarding remote
""".encode()


@cache
def _guest() -> dict[str, bytes]:
    """As the toolbox's bytecode. To compile it would be half of each guest's start-up, and a third of its memory."""
    with TemporaryDirectory() as folder:
        sources = [shutil.copy(Path(__file__).with_name("inside") / f"{name}.py", folder) for name in GUEST]
        call(toolbox(print) / "bin" / "python", "-IS", "-m", "compileall", "-qb", "-o2", "-d", RUNTIME, *sources)
        return {path.name: path.read_bytes() for path in Path(folder).glob("*.pyc")}


class Server:
    """Each has keys of its own, so one sandbox's files open no other."""

    def __init__(self) -> None:
        self._host_key = asyncssh.generate_private_key("ssh-ed25519")
        self._client_key = asyncssh.generate_private_key("ssh-ed25519")

    def runtime(self) -> dict[str, bytes]:
        return {
            "sshd_config": _CONFIG,
            "host_key": self._host_key.export_private_key(),
            "authorized_keys": self._client_key.export_public_key(),
            **_guest(),
        }

    async def connect(self, line: socket) -> asyncssh.SSHClientConnection:
        _name_the_user()
        return await asyncssh.connect(
            "sandbox",
            sock=line.dup(),  # asyncio closes its copy in its own time.
            username="agent",
            known_hosts=([self._host_key.convert_to_public()], [], []),
            client_keys=[self._client_key],
            config=None,
            agent_path=None,
            x509_trusted_certs=None,
            gss_host=None,
            login_timeout=0,
            kex_algs=["curve25519-sha256"],
            encryption_algs=["aes128-gcm@openssh.com"],
            compression_algs=None,
        )


def _name_the_user() -> None:
    """asyncssh asks for a name and a home, and uses neither here. In a container the uid may have no passwd entry."""
    try:
        pwd.getpwuid(os.getuid())
    except KeyError:
        os.environ.setdefault("LOGNAME", str(os.getuid()))
        os.environ.setdefault("HOME", "/")
