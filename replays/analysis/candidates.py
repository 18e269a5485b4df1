"""What the judge made of the plans that a session had along the way."""

from collections.abc import Iterator, Sequence

from replays import events as e
from replays.analysis.causes import notices
from replays.analysis.results import Candidate, Spoilt
from replays.scoring import metrics
from replays.scoring.scores import quality_of
from replays.state.attempt import working_times
from replays.state.plans import PlanVersion
from replays.state.run import Spend
from verifiers.verdict import Verdict


def candidates(
    session: str, records: Sequence[e.Record], made: Sequence[PlanVersion], task: e.TaskLoaded, cap: float
) -> Iterator[Candidate]:
    """The judged versions, each with the time and money that had gone into it.

    The verifier knows only the final rules, so a draft is not blamed for one that was changed after it was made.
    """
    changes = [(at, task.ledger.named([fact])[0].rules) for fact, at in notices(records).items()]
    judged = {version.seq: version for version in made} if any(version.plans for version in made) else {}
    reference = metrics.mean_over(task.references, task.references)
    for seq, seconds, spend in _effort(records):
        if (version := judged.get(seq)) and (verdict := version.verdict):
            rules = {violation.rule for case in verdict.cases for violation in case.violations}
            amended = {rule for at, some in changes if at > seq and not version.submitted for rule in some} & rules
            superseded = verdict.outcome == "infeasible" and amended and amended == rules
            yield Candidate(
                session=session,
                seq=seq,
                seconds=round(seconds, 3),
                model_calls=spend.calls,
                cost_usd=spend.cost,
                outcome="superseded" if superseded else verdict.outcome,
                objective=verdict.objective,
                quality=quality_of(verdict.objective, reference, task, cap),
                broken=tuple(sorted(filter(None, rules - amended))),
                submitted=version.submitted,
                amended=tuple(sorted(amended)),
            )


def _effort(records: Sequence[e.Record]) -> Iterator[tuple[int, float, Spend]]:
    spend = Spend()
    own: set[int] = set()
    for record, seconds in zip(records, working_times(records), strict=True):
        match event := record.event:
            case e.ModelCalled(role="agent"):
                own.add(event.call)
                spend.apply(event)
            case e.ModelReplied() if event.call in own:
                spend.apply(event)
        yield record.seq, seconds, spend


def spoilt(judged: Sequence[Candidate], final: Verdict | None, task: e.TaskLoaded) -> Spoilt | None:
    feasible = [one for one in judged if one.objective is not None]
    if not final or not feasible:
        return None
    best = min(feasible, key=lambda one: cost(one.objective or 0.0, task))
    if final.objective is None or better(best.objective or 0.0, final.objective, task):
        return Spoilt(best.session, best, final.outcome, final.objective)
    return None


def cost(objective: float, task: e.TaskLoaded) -> float:
    return objective if task.direction == "minimize" else -objective


def better(objective: float, other: float, task: e.TaskLoaded) -> bool:
    return cost(objective, task) < cost(other, task) - metrics.TIE * max(1.0, abs(other))
