"""Logs of every released format open whole, and score as they did. These files are never written again."""

import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"


def as_far_as(found, kept):
    """`found`, without the keys that were added after `kept` was."""
    if isinstance(kept, dict):
        return {key: as_far_as(found[key], value) for key, value in kept.items()}
    if isinstance(kept, list):
        return [as_far_as(*pair) for pair in zip(found, kept, strict=True)]
    return kept if isinstance(kept, float) and found == pytest.approx(kept, rel=1e-12) else found


@pytest.mark.parametrize("name", ["v1-run", "v1-every-event"])
def test_it_scores_the_same(arena, name):
    kept = json.loads((FIXTURES / f"{name}.json").read_text())
    assert as_far_as(arena.json("score", FIXTURES / f"{name}.db"), kept) == kept
    assert arena.json("replay", FIXTURES / f"{name}.db", "1")["steps"]


def test_a_real_run_still_passes_its_audit(arena):
    assert arena.json("audit", FIXTURES / "v1-run.db")["ok"]
