import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("part", ["tuning_1", "tuning_2", "tuning_3", "held_out"])
def test_stages_agree_with_the_labelled_traces(part):
    result = subprocess.run([sys.executable, "-m", "benchmarks.stages", part], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
