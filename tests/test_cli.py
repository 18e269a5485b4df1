"""What the command line tells someone who has read nothing else."""

import re
import shlex
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from arena.cli import main
from arena.cli._shared import program
from tests.support import BEST, ROOT, deliver


def commands(group=main, path=()):
    for name in group.list_commands(None):
        yield (*path, name)
        if isinstance(command := group.get_command(None, name), click.Group):
            yield from commands(command, (*path, name))


def parse(line):
    """Raises if the command would refuse this line's flags or arguments."""
    command, words = main, shlex.split(line, comments=True)[1:]
    while isinstance(command, click.Group):
        command = command.get_command(None, words.pop(0))
    command.make_context("arena", words)


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_help_gives_an_example_that_parses(path):
    text = CliRunner().invoke(main, [*path, "--help"]).output
    examples = re.findall(rf"^    (arena {' '.join(path)}\b.*)", text, re.MULTILINE)
    assert examples
    assert not re.search(r"RANGE|x[<>]=|\w\.\.\.$", text.partition("\n")[2], re.MULTILINE)
    for line in examples:
        parse(line)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_the_manuals_commands_parse(page):
    for line in re.findall(r"^(?:\$ )?(arena [^\[\n]*)$", page.read_text(), re.MULTILINE):
        parse(line)


def test_an_agent_is_named_in_one_place():
    added = "from arena.agents import KINDS; KINDS['mine'] = KINDS['idle']; from arena.cli import main; main()"
    assert "|mine]" in subprocess.check_output([sys.executable, "-c", added, "run", "--help"], cwd=ROOT, text=True)


def hints(text):
    return [line.strip() for line in text.partition("Next:\n")[2].splitlines()]


def test_a_run_ends_by_pointing_at_a_session_that_failed(arena, task):
    entrants = {"good": deliver(BEST), "bad": "true"}
    config = "".join(f"[[entrants]]\nname = '{name}'\ncommand = '''{line}'''\n" for name, line in entrants.items())
    (arena.folder / "two.toml").write_text(config)
    said = hints(arena("run", task, "--config", "two.toml", "--log", "my run.db").stderr)
    outputs = {line.split()[1]: arena(*shlex.split(line, comments=True)[1:]).stdout for line in said}
    assert "analyze" in outputs and outputs["replay"].startswith("Session 2: bad")
    assert "no session left to run" in arena("resume", "my run.db").stderr


def test_a_new_task_says_what_each_part_is_for(arena):
    said = arena("task", "new", "my bakery").stdout
    assert [part.name for part in (arena.folder / "my bakery").iterdir() if f"  {part.name}" not in said] == []
    for line in hints(said):
        parse(line)


def test_hints_name_the_program_by_its_path_unless_it_is_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [".venv/bin/arena"])
    monkeypatch.setenv("PATH", str(tmp_path))
    assert program() == ".venv/bin/arena"
    (tmp_path / "arena").touch(0o755)
    assert program() == "arena"
