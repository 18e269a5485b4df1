"""Installed outside the checkout, the arena does its main job."""

import json
import subprocess
import sys
from zipfile import ZipFile

import pytest
from uv import find_uv_bin

from tests.support import ROOT

pytestmark = pytest.mark.slow


def uv(*args):
    subprocess.run([find_uv_bin(), "--quiet", *args], check=True)


def from_a_wheel(folder):
    uv("build", "--wheel", "--out-dir", folder / "dist", ROOT)
    [wheel] = (folder / "dist").glob("*.whl")
    assert wheel.stat().st_size < 10_000_000
    data = [path for name in ("*.json.gz", "plan-format.md") for path in (ROOT / "scenarios/suite").rglob(name)]
    with ZipFile(wheel) as archive:
        assert data and {str(path.relative_to(ROOT)) for path in data} <= set(archive.namelist())
    return wheel


def from_git(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    return f"git+file://{ROOT}"


@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_an_installed_arena_runs_and_reports(arena, tmp_path, source):
    uv("venv", "--python", sys.executable, environment := tmp_path / "environment")
    uv("pip", "install", "--python", environment, "--constraint", ROOT / "constraints.txt", source(tmp_path))
    env = {name: value for name, value in arena.env.items() if name != "PYTHONPATH"}

    def installed(*args):
        return subprocess.check_output([environment / "bin" / "arena", *args], cwd=tmp_path, env=env)

    scores = json.loads(installed("run", "grocery-home-slots", "--log", "a.db", "--json"))
    assert [(one["name"], one["daq"] > 0.95) for one in scores["entrants"]] == [("consultant", True), ("silent", False)]
    installed("report", "a.db", "--out", "a.html")
    installed("task", "new", "mine")
    installed("task", "check", "mine")
