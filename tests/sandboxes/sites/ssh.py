"""Hosts on loopback: each an sshd for an ordinary user, with processes of its own and no sight of the arena's cache."""

import os
import socket
from contextlib import ExitStack, contextmanager

from sandboxes.cache import cache_folder
from sandboxes.toolbox import toolbox
from tests.sandboxes.sites import Site, call, children, daemon, named, need, terminate, until

# The home folder is in memory, since the toolbox is large. It lasts as long as this process.
HOME = """
mount -t tmpfs -o uid=65534,mode=700 home /mnt && install -o 65534 -m 600 "$1/host_key" "$1/key.pub" /mnt
echo "echo 'Welcome!'; printf 'No newline'" > /mnt/.bashrc
echo mounted && exec sleep infinity
"""
BOOT = """
mount --bind "$1/passwd" /etc/passwd
mount -t tmpfs opt /opt && mkdir /opt/toolbox && mount --bind "$2" /opt/toolbox && mount -t tmpfs hidden "$3"
exec setpriv --reuid=65534 --regid=65534 --clear-groups --pdeathsig KILL /opt/toolbox/bin/sshd -D -e -f /dev/null \
    -h /mnt/host_key -o "ListenAddress=127.0.0.1:$4" -o PidFile=none -o StrictModes=no -o AuthorizedKeysFile=key.pub
"""
SETTINGS = """
Host {name}
    HostName 127.0.0.1
    Port {port}
    HostKeyAlias {name}
    User tester
    IdentityFile {folder}/key
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile {folder}/known_hosts
    GlobalKnownHostsFile none
"""


class Hosts:
    """They share a home folder, as a department's machines do."""

    def __init__(self, folder, stack):
        self.folder, self.config, log = folder, folder / "config", folder / "home.log"
        for key in "host_key", "key":
            call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        (folder / "passwd").write_text("tester:*:65534:65534::/mnt:/bin/bash\n")
        self._home = stack.enter_context(daemon(log, "unshare", "--mount", "sh", "-ec", HOME, "-", folder))
        until(lambda: "mounted" in log.read_text(), 60)

    @contextmanager
    def host(self, name, known=True, settings=""):
        """Yields the process whose death is the whole host's."""
        with socket.create_server(("127.0.0.1", 0)) as vacant:
            port = vacant.getsockname()[1]
        with self.config.open("a") as config:
            config.write(SETTINGS.format(name=name, port=port, folder=self.folder) + settings)
        if known:
            with (self.folder / "known_hosts").open("a") as keys:
                keys.write(f"{name} {(self.folder / 'host_key.pub').read_text()}")
        home = ("nsenter", "--mount", f"--target={self._home.pid}")
        machine = (*home, "unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", BOOT, "-")
        log = self.folder / f"{name}.log"
        with daemon(log, *machine, self.folder, toolbox(print), cache_folder(), port) as process:
            until(lambda: "listening" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield process

    def options(self, **slots):
        return {"hosts": slots, "config": os.fspath(self.config)}


@contextmanager
def site(folder):
    need("ssh", "ssh-keygen", "unshare", root=True)
    with ExitStack() as stack:
        hosts = Hosts(folder, stack)
        stack.enter_context(hosts.host("gate"))
        stack.enter_context(hosts.host("inner", settings="    ProxyJump gate\n"))
        options = hosts.options(inner=8)
        yield Site("ssh", lambda: terminate("ssh"), lambda: named(children(), "ssh"), options, engine=hosts)
