import subprocess
import sys

import pytest

from benchmarks.stages.real import compared
from tests.support import ROOT, SHARED, needs_shared


@needs_shared
def test_the_rules_agree_with_the_real_traces_that_they_were_tuned_on():
    found = compared(SHARED / "blind-plays", ROOT / "benchmarks/stages/blind_plays.csv")
    assert [where for some in found.values() for where, label, answer in some if label != answer] == []


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("part", ["tuning_1", "tuning_2", "tuning_3", "held_out"])
def test_stages_agree_with_the_labelled_traces(part):
    result = subprocess.run([sys.executable, "-m", "benchmarks.stages", part], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
