from contextlib import nullcontext

from tests.sandboxes.sites import Site, children, named, need, terminate


def site(folder):
    need("qemu-system-x86_64", "apt-get")
    options = {"accelerator": "tcg"}  # The same on any machine.
    return nullcontext(Site("qemu", lambda: terminate("qemu"), lambda: named(children(), "qemu"), options))
