"""The tutorial and the example notebook, run as a reader would run them."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow


def test_the_notebook_runs_in_a_real_kernel(arena):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "examples/experiment.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("print(daq.round().to_dict(), list(sessions['id']))"))
    env = arena.env | {"TMPDIR": str(arena.folder)}
    NotebookClient(notebook, timeout=600).execute(cwd=ROOT / "examples", env=env)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert outputs[-1].text == "{'openai/curious': 67.0, 'openai/hasty': 0.0} ['1', '2', '3', '4']\n"
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_the_tutorial_gives_what_it_says(arena):
    printed = {}
    for language, text in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        if language == "python":
            (arena.folder / (name := text.split()[1])).write_text(text)
            printed[name] = subprocess.check_output([sys.executable, name], cwd=arena.folder, env=arena.env, text=True)
        for line in re.findall(r"^arena (.*)", text, re.MULTILINE):
            arena(*shlex.split(line, comments=True))
    assert [one["daq"] for one in arena.json("score", "oven.db")["entrants"]] == [1, 0]
    assert printed["agent.py"].endswith("2 capacity never_disclosed\n")
    assert printed["commands.py"] == "first_fit [ask] 5\nfirst_fit [no-ask] 5\n"
    assert len((arena.folder / "sessions.csv").read_text().splitlines()) == 1 + 3 + 2
