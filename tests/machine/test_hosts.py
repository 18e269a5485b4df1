"""Hosts that are short of memory, behind a mirror or a proxy, or under a quota."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sandboxes import mirrors
from sandboxes.building import from_conda_forge
from sandboxes.inside import memory, signals
from sandboxes.launchers import kubernetes
from sandboxes.spec import SandboxLost, SetupError


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "http_proxy", "https_proxy", "all_proxy", "no_proxy", "pip_index_url", "uv_default_index":
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return tmp_path


@pytest.mark.parametrize(
    "condarc",
    [
        "channel_alias: {url}",
        "custom_channels:\n  conda-forge: {url}/",
        "channels: [defaults, '{url}/conda-forge']",
        "mirrored_channels:\n  conda-forge: ['{url}/conda-forge']",
    ],
)
def test_a_conda_mirror_is_asked(home, condarc):
    asked = []

    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Empty) as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.02,), daemon=True).start()
        (home / ".condarc").write_text(condarc.format(url=f"http://127.0.0.1:{mirror.server_port}"), "utf-8-sig")
        with pytest.raises(SetupError, match="cannot fetch bash"):
            from_conda_forge(["bash"], home / "prefix")
        mirror.shutdown()
    assert asked and all(path.startswith("/conda-forge/") for path in asked)


def test_a_socks_proxy_is_used(home, monkeypatch):
    greetings = []

    def hang_up():
        while True:
            try:
                with proxy.accept()[0] as caller:
                    greetings.append(caller.recv(1))
            except OSError:
                return

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=hang_up, daemon=True).start()
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        monkeypatch.setenv("ALL_PROXY", f"socks5://{address}")
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"http://{address}")
        with pytest.raises(SetupError):
            from_conda_forge(["bash"], home / "prefix")
    assert set(greetings) == {b"\5"}


def test_pips_index_is_passed_to_uv(home):
    (home / ".pip").mkdir()
    (home / ".pip" / "pip.conf").write_text("[global]\nindex-url = http://127.0.0.1:9/simple\n")
    assert mirrors.for_uv() == {"UV_DEFAULT_INDEX": "http://127.0.0.1:9/simple"}


@pytest.mark.parametrize(
    ("before", "after", "gone", "blamed"),
    [
        ({"/proc/vmstat": b"\noom_kill 0"}, {"/proc/vmstat": b"\noom_kill 1"}, True, True),
        ({"/proc/vmstat": b"\noom_kill 0"}, {"/proc/vmstat": b"\noom_kill 1"}, False, False),
        ({"/proc/vmstat": b"\noom_kill 3"}, {"/proc/vmstat": b"\noom_kill 3"}, True, False),
        ({"events": b"\noom 0\noom_kill 0"}, {"events": b"\noom 0\noom_kill 1"}, True, True),
        ({"events": b"\noom 0\noom_kill 0"}, {"events": b"\noom 1\noom_kill 1"}, True, False),
    ],
)
def test_the_host_is_blamed_only_for_its_own_want_of_memory(monkeypatch, before, after, gone, blamed):
    reports, watched = [], memory.Memory(1 << 40, 1 << 40, [])
    monkeypatch.setattr(signals, "report", reports.append)
    for files, pids in (before, [1 << 30]), (after, [] if gone else [1 << 30]):
        monkeypatch.setattr(signals, "read", lambda path, f=files: f.get(path.rpartition(".")[2], b""))
        monkeypatch.setattr(memory, "agents", lambda pids=pids: pids)
        watched.enforce()
    assert reports == [signals.HOST_RAN_OUT] * blamed


@pytest.mark.parametrize(
    ("figures", "waits"),
    [
        ("requested: pods=1, used: pods=2, limited: pods=2", True),
        ("requested: cpu=1,memory=8320Mi, used: cpu=1500m,memory=9Gi, limited: cpu=2,memory=17G", True),
        ("requested: limits.memory=8320Mi, used: limits.memory=0, limited: limits.memory=8Gi", False),
    ],
)
async def test_a_full_quota_is_a_queue_and_a_small_one_a_fault(monkeypatch, autojump_clock, figures, waits):
    refusals = [f'Error from server (Forbidden): pods "a" is forbidden: exceeded quota: team, {figures}'] * 20

    async def kubectl(*_, stdin):
        if refusals:
            raise SandboxLost(refusals.pop())

    monkeypatch.setattr(kubernetes, "ask", kubectl)
    try:
        await kubernetes.Kubernetes(kubernetes.KubernetesOptions(image="a"))._create("a", b"")
    except SandboxLost:
        assert not waits
    assert len(refusals) == (0 if waits else 19)
