"""Sessions for the page. Each is compressed by itself, and the browser unpacks only the one that is opened."""

import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import structs

from replays import events as e
from replays.analysis.results import Analysis
from replays.scoring.scores import Scores
from replays.state.experiment import Experiment
from replays.views.replay.cards import Block, blocks, title
from replays.views.replay.steps import Steps

FINDINGS = ("violations", "candidates", "spoilt", "questions", "reviews")
PAGE_TEXT = 128 << 20  # Characters, shared equally among the sessions.
SHORTEST, LONGEST = 400, 40_000  # The bounds on the length to which a text is cut.


def packed(experiment: Experiment, scores: Scores, analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Each task's facts and each session, with the id by which report.js finds it."""
    run_state, findings = experiment.state, _findings(analysis)
    numbers = {name: number for number, name in enumerate(run_state.tasks)}
    for name, task in run_state.tasks.items():
        yield f"task-{numbers[name]}", _pack(task.ledger.facts)
    for score in scores.sessions:
        steps = Steps(experiment.records(score.id))
        steps.mark_stages(analysis.milestones.get(score.id, ()))
        session = {"score": score, "task": numbers[score.task], "arm": run_state.entrant(score.entrant).arm}
        replay = {"steps": _steps(steps, PAGE_TEXT // len(scores.sessions)), "disclosures": list(_disclosures(steps))}
        notices = [step.event for step in steps.counted() if isinstance(step.event, e.FactAmended)]
        yield f"session-{score.id}", _pack(session | replay | {"notices": notices} | findings[score.id])


def _findings(analysis: Analysis) -> dict[str, dict[str, list[object]]]:
    found: dict[str, dict[str, list[object]]] = defaultdict(lambda: {name: [] for name in FINDINGS})
    for name in FINDINGS:
        for finding in getattr(analysis, name):
            found[finding.session][name].append(finding)
    return found


def _pack(document: object) -> str:
    return b64encode(zlib.compress(msgspec.json.encode(document), 5)).decode()


def _steps(steps: Steps, allowance: int) -> list[dict[str, Any]]:
    bodies = [blocks(step) for step in steps]
    longest = _longest([len(block.text) for body in bodies for block in body], allowance)
    return [
        {
            "kind": step.kind,
            "title": title(step),
            "seconds": (step.first.at - steps[0].first.at) // 1000,
            "stage": step.stage,
            "seqs": step.seqs,
            "marks": step.marks,
            # What the client and the agent said to each other is the point of the page, so it is never cut.
            "blocks": body if step.kind == "question" else [_cut(block, longest) for block in body],
        }
        for step, body in zip(steps, bodies, strict=True)
    ]


def _longest(lengths: Sequence[int], allowance: int) -> int:
    """The length to which the long texts must be cut for all to fit."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := allowance // (len(lengths) - done)):
            return max(SHORTEST, min(LONGEST, share))
        allowance -= length
    return LONGEST


def _cut(block: Block, longest: int) -> Block:
    text, half = block.text, longest // 2
    if len(text) <= longest + 100:
        return block
    gap = f"\n[… {len(text) - 2 * half:,} characters left out here. `arena replay` has them all …]\n"
    return structs.replace(block, text=text[:half] + gap + text[-half:])


def _disclosures(steps: Steps) -> Iterator[tuple[str, str, int]]:
    """Each fact that came up in the attempts that count, what became of it, and at which step."""
    for step in steps.counted():
        match step.event:
            case e.Answered(exchange):
                yield from ((fact, "told", step.number) for fact in exchange.disclosed)
                yield from ((held.fact, f"withheld ({held.reason})", step.number) for held in exchange.withheld)
            case e.FactAmended(fact):
                yield fact, "amended", step.number
