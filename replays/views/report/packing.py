"""Sessions for the page. Each is compressed by itself, and the browser unpacks only the one that is opened."""

import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec import structs

from replays import events as e
from replays.analysis.results import Analysis, Milestone
from replays.scoring.scores import Scores
from replays.state.experiment import Experiment
from replays.state.parallel import each_session
from replays.state.run import SessionState
from replays.state.workspace import plan_path
from replays.views.replay.cards import ENDINGS, Block, blocks, title
from replays.views.replay.steps import Steps
from replays.views.report.index import entry

FINDINGS = ("violations", "candidates", "spoilt", "questions", "reviews")
PAGE_TEXT = 128 << 20  # Characters, shared equally among the sessions.
SHORTEST, LONGEST = 400, 40_000  # The bounds on the length to which a text is cut.


def packed(experiment: Experiment, scores: Scores, analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Each task's facts, each session and the index of sessions, with the id by which the page finds it."""
    run_state, findings = experiment.state, _findings(analysis)
    numbers = {name: number for number, name in enumerate(run_state.tasks)}
    for name, task in run_state.tasks.items():
        yield f"task-{numbers[name]}", _pack([structs.replace(fact, questions=()) for fact in task.ledger.facts])
    jobs, allowance = {}, PAGE_TEXT // max(1, len(scores.sessions))
    for score in scores.sessions:
        known = findings[score.id] | {
            "score": score,
            "task": numbers[score.task],
            "arm": run_state.entrant(score.entrant).arm,
            "undelivered": _undelivered(run_state.sessions[score.id]),
        }
        jobs[score.id] = partial(_session, known, analysis.milestones.get(score.id, ()), allowance)
    index = []
    for score, (session, facts) in zip(scores.sessions, each_session(experiment, jobs), strict=True):
        yield f"session-{score.id}", session
        index.append(entry(score, run_state.tasks[score.task], findings[score.id], facts))
    yield "index", _pack(index)


def _session(
    known: dict[str, Any], milestones: Sequence[Milestone], allowance: int, records: Iterable[e.Record]
) -> tuple[str, set[str]]:
    """What is `known` of a session with what its records add, packed, and the facts that came up in it."""
    steps = Steps(records)
    steps.mark_stages(milestones)
    steps.mark_candidates(known["candidates"])
    disclosures, own = list(_disclosures(steps)), steps.counted()
    session = known | {
        "steps": _steps(steps, allowance),
        "disclosures": disclosures,
        "notices": [step.event for step in own if isinstance(step.event, e.FactAmended)],
        # Their words are in the steps.
        "exchanges": [_decision(step.number, step.event) for step in own if isinstance(step.event, e.Answered)],
    }
    return _pack(session), {fact for fact, *_ in disclosures}


def _decision(step: int, event: e.Answered) -> dict[str, object]:
    exchange = event.exchange
    return {"step": step, "selected": exchange.selected, "disclosed": exchange.disclosed, "withheld": exchange.withheld}


def _undelivered(state: SessionState) -> str | None:
    """Why the outcome is `not_submitted`, if it is."""
    if state.outcome != "not_submitted" or not state.submitted:
        return None
    paths = ", ".join(plan_path(one.case) for one in state.verdicts[-1].cases if one.outcome == "not_submitted")
    return f"No plan was taken from {paths} when {ENDINGS[state.submitted.ending]}."


def _findings(analysis: Analysis) -> dict[str, dict[str, list[Any]]]:
    found: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {name: [] for name in (*FINDINGS, "missed")})
    for name in FINDINGS:
        for finding in getattr(analysis, name):
            found[finding.session][name].append(finding)
    for missed in analysis.missed:
        for session in missed.sessions:
            found[session]["missed"].append(missed.fact)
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
