"""Fills the cache for the named launchers, since the lab has no network. Prints a folder to add to PATH."""

import sys
from functools import partial

from orsim.offline.models import fetch
from sandboxes.building import from_conda_forge
from sandboxes.cache import built
from sandboxes.extra_tools import compiler
from sandboxes.launchers import _vm_image
from sandboxes.toolbox import toolbox

CLUSTER = ("kubernetes-server 1.34.*", "kubernetes-node 1.34.*", "kubernetes-client 1.34.*", "etcd")


if __name__ == "__main__":
    names, report = set(sys.argv[1:]), partial(print, file=sys.stderr)
    toolbox(report)
    compiler(report)
    fetch()
    if "qemu" in names:
        _vm_image.image(report)
    if "kubernetes" in names:
        print(built("test-cluster", partial(from_conda_forge, CLUSTER)) / "bin")
    else:
        print("/usr/sbin")
