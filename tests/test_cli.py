"""What the command line tells someone who has read nothing else."""

import subprocess
import sys

from tests.support import ROOT


def test_an_agent_is_named_in_one_place():
    added = "from arena.agents import KINDS; KINDS['mine'] = KINDS['idle']; from arena.cli import main; main()"
    assert "|mine]" in subprocess.check_output([sys.executable, "-c", added, "run", "--help"], cwd=ROOT, text=True)
