"""Every analysis of an experiment, one session at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from replays.analysis import shares
from replays.analysis.agreement import agreements
from replays.analysis.anytime import anytime
from replays.analysis.forks import fork_outcomes
from replays.analysis.results import Analysis, MissedFact, SessionAnalysis
from replays.analysis.session import analyze_session
from replays.scoring.scoreboard import warnings
from replays.scoring.scores import score
from replays.state.experiment import Experiment
from replays.state.parallel import Work, each_session
from replays.state.run import RunState
from replays.terminal import counted


def analyze(experiment: Experiment, seed: int = 0) -> Analysis:
    from replays.analysis.statistics import statistics  # NumPy is slow to load, and one session's analysis needs none.

    run_state, scores = experiment.state, score(experiment.state, experiment.head)
    sessions = list(each_session(experiment, {session: _job(run_state, session) for session in run_state.sessions}))
    own: dict[str, list[tuple[str, SessionAnalysis]]] = {entrant.name: [] for entrant in run_state.settings.entrants}
    for state, session in zip(run_state.sessions.values(), sessions, strict=True):
        if state.verdicts:
            own[state.entrant].append((state.task, session))
    return Analysis(
        head=experiment.head,
        questions=[question for session in sessions for question in session.questions],
        violations=[failure for session in sessions for failure in session.violations],
        milestones={session.session: session.milestones for session in sessions},
        candidates=[candidate for session in sessions for candidate in session.candidates],
        spoilt=[session.spoilt for session in sessions if session.spoilt],
        reviews=[review for session in sessions for review in session.reviews],
        stages=[rate for name in own for rate in shares.stage_rates(name, own[name])],
        asking=[shares.asking(name, own[name]) for name in own],
        missed=_missed(run_state, sessions),
        causes=[shares.cause_counts(name, own[name]) for name in own],
        anytime=list(anytime(scores, {session.session: session.candidates for session in sessions})),
        chains=[funnel for name in own for funnel in shares.funnels(name, own[name])],
        errors=[errors for name in own for errors in shares.error_shares(name, own[name])],
        agreement=list(agreements(sessions)),
        statistics=statistics(scores, run_state, seed),
        notes=[*warnings(scores), *_notes(sessions)],
        forks=fork_outcomes(run_state, scores),
    )


def analyze_one(experiment: Experiment, session: str) -> SessionAnalysis:
    return _job(experiment.state, session)(experiment.records(session))


def _job(run_state: RunState, session: str) -> Work[SessionAnalysis]:
    state = run_state.sessions[session]
    task, arm = run_state.tasks[state.task], run_state.entrant(state.entrant).arm
    return partial(analyze_session, session, task=task, arm=arm, quality_cap=run_state.settings.quality_cap)


def _missed(run_state: RunState, sessions: Sequence[SessionAnalysis]) -> list[MissedFact]:
    """The most often missed come first."""
    found = defaultdict(list)
    for state, session in zip(run_state.sessions.values(), sessions, strict=True):
        if state.verdicts and run_state.entrant(state.entrant).arm == "ask":
            for fact in session.missed:
                found[state.task, fact].append(session.session)
    return [
        MissedFact(task, fact, some, run_state.tasks[task].ledger.named([fact])[0].cue)
        for (task, fact), some in sorted(found.items(), key=lambda item: -len(item[1]))
    ]


def _notes(sessions: Sequence[SessionAnalysis]) -> Iterator[str]:
    if unjudged := [session.unjudged for session in sessions if session.unjudged]:
        yield (
            f"{counted(sum(unjudged), 'candidate')} in {counted(len(unjudged), 'session')} went unjudged, "
            "so resolution and spoilt plans may be undercounted."
        )
    if models := sorted({review.source for session in sessions for review in session.reviews if review.by_model}):
        yield f"Model-labelled, not by people: {', '.join(models)}."
