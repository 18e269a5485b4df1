import os
from contextlib import ExitStack

import pytest
import trio

from sandboxes.launchers import NAMES, make_launcher
from sandboxes.spec import Resources
from tests.sandboxes import sites

# launchers.sh names those that it has set up. They must then work, and the others are left out.
DEMANDED = os.environ.get("ARENA_TEST_LAUNCHERS", "").split()


def pytest_generate_tests(metafunc):
    """A test of `site` runs on each launcher, or on those in its ONLY attribute."""
    if "site" in metafunc.fixturenames:
        names = [name for name in DEMANDED or NAMES if name in getattr(metafunc.function, "ONLY", NAMES)]
        cases = [pytest.param(name, marks=[] if name == "local" else [pytest.mark.slow]) for name in names]
        metafunc.parametrize("site", cases, indirect=True)


@pytest.fixture(scope="session")
def opened():
    with ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def site(request, opened, tmp_path_factory, monkeypatch):
    """Each launcher's engine in turn. It is started once."""
    stack, running = opened
    if (name := request.param) not in running:
        try:
            running[name] = stack.enter_context(sites.start(name, tmp_path_factory.mktemp(name)))
        except sites.Lacking as lack:
            (pytest.fail if DEMANDED else pytest.skip)(f"{lack}; tests/sandboxes/launchers.sh {name} sets it up")
    for variable, value in running[name].env.items():
        monkeypatch.setenv(variable, value)
    return running[name]


@pytest.fixture
def launcher(site):
    if site.launcher is None:
        launcher = make_launcher(site.name, site.options)
        trio.run(launcher.prepare, sites.LABEL, Resources(memory_mib=512), print)
        site.launcher = launcher
    return site.launcher
