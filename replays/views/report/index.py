"""What the page's filters go by."""

from collections.abc import Mapping, Sequence
from typing import Any

from replays.events import TaskLoaded
from replays.scoring.scores import SessionScore


def entry(score: SessionScore, task: TaskLoaded, found: Mapping[str, Sequence[Any]], facts: set[str]) -> dict[str, Any]:
    """`facts` are those that came up in the session. A filter passes it if its value is among those under its key."""
    traits = {
        "a score" if score.trial else "no score": True,
        "a question": found["questions"] and score.trial,
        "a broken rule": found["violations"],
        "a better plan undelivered": found["spoilt"],
        "labels": found["reviews"],
    }
    return {
        "id": score.id,
        "quality": score.quality,
        "questions": score.questions,
        "entrant": [score.entrant],
        "task": [score.task],
        "scenario": [task.scenario],
        "class": [task.problem_class],
        "outcome": [score.outcome],
        "rule": [one.rule or "(none named)" for one in found["violations"]],
        "cause": [one.cause for one in found["violations"]],
        "fact": sorted(facts.union(*(one.facts for one in found["violations"]), found["missed"])),
        "missed": found["missed"],
        "with": [trait for trait, applies in traits.items() if applies],
    }
