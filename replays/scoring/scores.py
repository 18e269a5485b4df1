"""Scores: what the state of a run comes to, for each session and each entrant."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from msgspec import Struct, structs

from replays.events import Ending, TaskLoaded
from replays.scoring import metrics
from replays.scoring.metrics import Trial
from replays.scoring.ranking import places
from replays.settings import Arm, Entrant
from replays.state.run import Outcome, RunState, SessionState, Spend


class Superseded(Struct, frozen=True):
    outcome: Outcome
    objective: float | None
    verifier: str


class SessionScore(Struct, frozen=True):
    id: str
    entrant: str
    task: str
    repeat: int
    outcome: Outcome
    objective: float | None
    quality: float | None
    reference: float | None
    capped: bool
    ending: Ending | None
    cause: str | None  # Of an error.
    attempts: int
    questions: int
    model_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    cpu_seconds: float | None
    crowding: float | None
    verifier: str | None  # The digest of the verifier whose verdict counts.
    superseded: tuple[Superseded, ...]
    caveats: tuple[str, ...]

    @property
    def trial(self) -> Trial | None:
        if self.outcome in ("error", "unfinished"):
            return None
        return Trial(self.task, self.outcome == "feasible", None if self.reference is None else self.quality or 0.0)


class EntrantScore(Struct, frozen=True):
    name: str
    agent: str
    model: str | None
    arm: str
    scripted: bool
    trusted: bool
    client: str
    policy: str
    feasibility: float | None
    quality: float | None
    daq: float | None
    daq_sd: float | None
    daq_alpha: dict[str, float | None]
    sessions: int
    errors: int
    unfinished: int
    tasks: int  # Those with a scored session.
    daq_tasks: int  # Those of them with a reference.
    model_calls: int
    lost_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    cost_is_lower_bound: bool
    client_cost_usd: float | None
    mixed_versions: tuple[str, ...]  # What changed between the run's start and a resume.
    daq_if_zero: float | None  # What DAQ would be if every unscored session were a zero.
    endings: dict[str, int]
    rank: int | None = None  # Within its arm. None if it has too few tasks.
    shared_daq: float | None = None  # Over the tasks that the ranked entrants share. It decides the rank.
    shared_tasks: int = 0
    fork: bool = False  # Its sessions began part of the way through another's, so it has no rank.


class GroupScore(Struct, frozen=True):
    """An entrant's score on a named subset of one task's cases."""

    entrant: str
    task: str
    group: str
    feasibility: float | None
    daq: float | None


class Scores(Struct, frozen=True):
    head: str
    entrants: list[EntrantScore]
    sessions: list[SessionScore]
    groups: list[GroupScore]
    sizes: list[str]
    not_private: list[str]  # Generated tasks whose seed could be searched for.
    quality_cap: float
    skipped: dict[str, str]
    kept_apart: list[str]

    @property
    def ranked(self) -> list[EntrantScore]:
        """Arm by arm, in order of rank."""
        return sorted(self.entrants, key=lambda one: (get_args(Arm).index(one.arm), one.rank is None, one.rank))


def score(run_state: RunState, head: str) -> Scores:
    cap = run_state.settings.quality_cap
    sessions = [score_session(state, run_state.tasks[state.task], cap) for state in run_state.sessions.values()]
    own = defaultdict(list)
    for session in sessions:
        own[session.entrant].append(session)
    entrants = [_score_entrant(run_state, entrant, own[entrant.name]) for entrant in run_state.settings.entrants]
    ranked = [one for one in entrants if not one.fork]
    for arm in {one.arm for one in ranked}:
        placed = places({one.name: _trials(own[one.name]) for one in ranked if one.arm == arm})
        entrants = [
            structs.replace(one, rank=place.rank, shared_daq=place.daq, shared_tasks=len(place.tasks))
            if (place := placed.get(one.name))
            else one
            for one in entrants
        ]
    return Scores(
        head=head,
        entrants=entrants,
        sessions=sessions,
        groups=list(_score_groups(run_state)),
        sizes=sorted({task.size for task in run_state.tasks.values() if task.size}),
        not_private=[name for name, task in run_state.tasks.items() if task.guessable],
        quality_cap=cap,
        skipped={task.name: task.cause for task in run_state.skipped},
        kept_apart=run_state.kept_apart,
    )


def _trials(sessions: Sequence[SessionScore]) -> list[Trial]:
    return [trial for session in sessions if (trial := session.trial)]


def _agents_spend(state: SessionState) -> Spend:
    return Spend.total([state.spend["agent"], state.spend["probe"]])


def quality_of(objective: float | None, reference: float | None, task: TaskLoaded, cap: float) -> float | None:
    if objective is None or reference is None:
        return None
    return metrics.quality(objective, reference, task.direction == "minimize", cap)


def score_session(state: SessionState, task: TaskLoaded, cap: float) -> SessionScore:
    reference = metrics.mean_over(task.references, task.references)
    quality = quality_of(state.objective, reference, task, cap)
    verdict, spend = state.verdicts[-1] if state.verdicts else None, _agents_spend(state)
    return SessionScore(
        id=state.id,
        entrant=state.entrant,
        task=state.task,
        repeat=state.repeat,
        outcome=state.outcome,
        objective=state.objective,
        quality=quality,
        reference=reference,
        capped=quality == cap and state.objective != reference,
        ending=state.submitted.ending if state.submitted else None,
        cause=f"{state.fault.source}: {state.fault.cause}" if state.fault else None,
        attempts=state.attempts,
        questions=state.questions,
        model_calls=spend.calls,
        input_tokens=spend.input_tokens,
        output_tokens=spend.output_tokens,
        cost_usd=spend.cost,
        cpu_seconds=state.resources.cpu_seconds if state.resources else None,
        crowding=state.resources.crowding if state.resources else None,
        verifier=verdict.verifier if verdict else None,
        superseded=tuple(Superseded(old.outcome, old.objective, old.verifier) for old in state.verdicts[:-1]),
        caveats=verdict.caveats if verdict else (),
    )


def _score_entrant(run_state: RunState, entrant: Entrant, sessions: Sequence[SessionScore]) -> EntrantScore:
    trials = _trials(sessions)
    zeros = [Trial(one.task, False, 0.0) for one in sessions if not one.trial and one.reference is not None]
    conditions = run_state.conditions[entrant.name]
    outcomes = Counter(session.outcome for session in sessions)
    agent = Spend.total(_agents_spend(run_state.sessions[session.id]) for session in sessions)
    client = Spend.total(run_state.sessions[session.id].spend["client"] for session in sessions)
    versions = Counter(name for name, _ in run_state.versions[entrant.name])
    return EntrantScore(
        name=entrant.name,
        agent=entrant.agent,
        model=entrant.model.name if entrant.model else None,
        arm=entrant.arm,
        scripted=entrant.scripted,
        trusted=entrant.trusted,
        client=conditions.client_model.name if conditions.client_model else "offline",
        policy=conditions.client_policy,
        feasibility=metrics.feasibility(trials),
        quality=metrics.feasible_quality(trials),
        daq=metrics.daq(trials),
        daq_sd=metrics.daq_spread(trials),
        daq_alpha={f"{alpha:.1f}": metrics.daq(trials, alpha) for alpha in metrics.ALPHAS},
        sessions=len(sessions),
        errors=outcomes["error"],
        unfinished=outcomes["unfinished"],
        tasks=len({trial.task for trial in trials}),
        daq_tasks=len({trial.task for trial in trials if trial.z is not None}),
        model_calls=agent.calls,
        lost_calls=agent.lost,
        input_tokens=agent.input_tokens,
        output_tokens=agent.output_tokens,
        cost_usd=None if entrant.model and not entrant.model.price else agent.cost,
        cost_is_lower_bound=bool(agent.lost or agent.unmetered or 0 < agent.unpriced < agent.replies),
        client_cost_usd=client.cost,
        mixed_versions=tuple(sorted(name for name, count in versions.items() if count > 1)),
        daq_if_zero=metrics.daq(trials + zeros),
        endings=dict(sorted(Counter(one.ending for one in sessions if one.ending).items())),
        fork=any(run_state.sessions[one.id].fork for one in sessions),
    )


def _score_groups(run_state: RunState) -> Iterator[GroupScore]:
    trials = defaultdict(list)
    for state in run_state.sessions.values():
        task = run_state.tasks[state.task]
        for group, cases in task.groups.items() if state.verdicts else ():
            objective = metrics.mean_over(cases, {one.case: one.objective for one in state.verdicts[-1].cases})
            reference = metrics.mean_over(cases, task.references)
            quality = quality_of(objective, reference, task, run_state.settings.quality_cap)
            trial = Trial(task.name, objective is not None, None if reference is None else quality or 0.0)
            trials[state.entrant, task.name, group].append(trial)
    for key, some in sorted(trials.items()):
        yield GroupScore(*key, metrics.feasibility(some), metrics.daq(some))
