"""What the command line tells someone who has read nothing else."""

import re
import shlex
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from arena.cli import main
from tests.support import ROOT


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
