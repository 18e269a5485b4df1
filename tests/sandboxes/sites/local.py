from contextlib import nullcontext

from tests.sandboxes.sites import Site, children, named, terminate


def site(folder):
    return nullcontext(Site("local", lambda: terminate("bwrap"), lambda: named(children(), "bwrap")))
