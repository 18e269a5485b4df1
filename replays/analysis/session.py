"""Every analysis of one session, from its own records alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from replays import events as e
from replays import labels
from replays.analysis import candidates, causes, stages
from replays.analysis.resolution import resolution
from replays.analysis.results import STAGES, Milestone, Question, Review, SessionAnalysis
from replays.settings import Arm
from replays.state import attempt
from replays.state.plans import PlanVersion, plan_versions

ASPECTS: Mapping[type, str] = {labels.Chains: "chains", labels.Mistakes: "mistakes", labels.Misses: "misses"}


def analyze_session(
    session: str, records: Iterable[e.Record], task: e.TaskLoaded, arm: Arm, quality_cap: float
) -> SessionAnalysis:
    records = attempt.counted(records)
    milestones = stages.milestones(records, task)
    versions = plan_versions(records, task)
    judged = list(candidates.candidates(session, records, versions, task, quality_cap))
    told = causes.tellings(records, task.ledger, arm)
    reviews = _reviews(session, records)
    failures = list(causes.failures(session, records, task.ledger, told, reviews))
    obtained, missed = required_facts(records, task, arm)
    return SessionAnalysis(
        session=session,
        milestones=milestones,
        questions=list(_questions(session, records, task, milestones, versions, told)),
        candidates=judged,
        unjudged=sum(version.verdict is None for version in versions),
        spoilt=candidates.spoilt(judged, attempt.final_verdict(records), task),
        violations=failures,
        reviews=reviews,
        commands=[record.seq for record in records if isinstance(record.event, e.CommandStarted)],
        undisclosed=causes.undisclosed(failures, task.ledger),
        obtained=obtained,
        missed=missed,
    )


def required_facts(records: Sequence[e.Record], task: e.TaskLoaded, arm: Arm) -> tuple[list[str], list[str]]:
    """Those that an answer gave, and those that none did."""
    required = [fact.id for fact in task.ledger.facts if fact.required and arm != "told"]
    answered = {fact for exchange in attempt.exchanges(records).values() for fact in exchange.disclosed}
    return [fact for fact in required if fact in answered], [fact for fact in required if fact not in answered]


def _questions(
    session: str,
    records: Sequence[e.Record],
    task: e.TaskLoaded,
    milestones: Sequence[Milestone],
    versions: Sequence[PlanVersion],
    told: Mapping[str, list[int]],
) -> Iterator[Question]:
    # A rolling task's plan is judged once, but it was settled by its last commit.
    settled = max((record.seq for record in records if isinstance(record.event, e.Committed)), default=None)
    judged = [(settled or version.seq, version.verdict) for version in versions if version.verdict]
    for seq, exchange in attempt.exchanges(records).items():
        stage = stages.stage_at(milestones, seq)
        began = milestones[STAGES.index(stage) - 1].events if stage != "S1" else (records[0].seq,)
        answer = [fact for fact in task.ledger.facts if fact.id in exchange.disclosed]
        taught = [fact for fact in answer if fact.required and told[fact.id][0] == seq]
        evidence, ids = resolution(seq, taught, judged, task), tuple(fact.id for fact in taught)
        yield Question(session, seq, exchange.question, stage, began, bool(evidence), evidence, ids)


def _reviews(session: str, records: Sequence[e.Record]) -> list[Review]:
    """A source is model-labelled while any of its latest labels is."""
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    by_model: dict[str, dict[str, bool]] = defaultdict(dict)
    for record in records:
        if isinstance(event := record.event, e.Annotated) and not isinstance(event.label, labels.Progress):
            aspect = ASPECTS[type(event.label)]
            found[event.source][aspect], by_model[event.source][aspect] = event.label.found, event.by_model
    return [Review(session, source, any(by_model[source].values()), **found[source]) for source in sorted(found)]
