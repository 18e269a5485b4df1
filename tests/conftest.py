import os

import pytest

from sandboxes.launchers import make_launcher
from sandboxes.spec import Resources
from tests.support import Arena, write_task


@pytest.fixture(scope="session", autouse=True)
def own_queue_for_cores(tmp_path_factory):
    """So that tests wait neither for each other nor for a real run."""
    os.environ["ARENA_LOCKS"] = str(tmp_path_factory.mktemp("locks"))


@pytest.fixture
def arena(tmp_path):
    return Arena(tmp_path)


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path / "crates")


@pytest.fixture
async def local():
    launcher = make_launcher("local", {})
    await launcher.prepare("test", Resources(), print)
    return launcher
