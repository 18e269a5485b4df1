import pytest

from sandboxes.launchers import make_launcher
from sandboxes.spec import Resources
from tests.support import Arena, write_task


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
