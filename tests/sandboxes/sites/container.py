from contextlib import contextmanager
from functools import partial

from tests.sandboxes.sites import Site, call, need

# With no default limits, since raising a hard one takes a privilege that test machines may lack.
SETTINGS = """
[containers]
default_ulimits = []
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "runc"
"""


@contextmanager
def site(folder):
    need("podman", "runc", root=True, lab=True)
    (folder / "containers.conf").write_text(SETTINGS)
    env = {"CONTAINERS_CONF": str(folder / "containers.conf")}
    podman = partial(call, "podman", env=env)
    sever, remains = lambda: podman("kill", podman("ps", "--quiet")), lambda: podman("ps", "--all", "--quiet")
    yield Site("container", sever, remains, {"engine": "podman"}, env, podman)
