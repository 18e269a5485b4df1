"""Every analysis of an experiment, one session at a time."""

from collections.abc import Iterator, Sequence

from replays.analysis import shares
from replays.analysis.agreement import agreements
from replays.analysis.anytime import anytime
from replays.analysis.results import Analysis, SessionAnalysis
from replays.analysis.session import analyze_session
from replays.experiment import Experiment
from replays.scoreboard import warnings
from replays.scores import score
from replays.terminal import counted


def analyze(experiment: Experiment, seed: int = 0) -> Analysis:
    from replays.analysis.statistics import statistics  # NumPy is slow to load, and one session's analysis needs none.

    tally, scores = experiment.tally, score(experiment.tally, experiment.head)
    sessions = [analyze_one(experiment, session) for session in tally.sessions]
    own: dict[str, list[tuple[str, SessionAnalysis]]] = {entrant.name: [] for entrant in tally.settings.entrants}
    for standing, session in zip(tally.sessions.values(), sessions, strict=True):
        if standing.verdicts:
            own[standing.entrant].append((standing.task, session))
    return Analysis(
        head=experiment.head,
        questions=[question for session in sessions for question in session.questions],
        violations=[failure for session in sessions for failure in session.violations],
        milestones={session.session: session.milestones for session in sessions},
        candidates=[candidate for session in sessions for candidate in session.candidates],
        spoilt=[session.spoilt for session in sessions if session.spoilt],
        reviews=[review for session in sessions for review in session.reviews],
        stages=[rate for name in own for rate in shares.stage_rates(name, own[name])],
        causes=[shares.cause_counts(name, own[name]) for name in own],
        anytime=list(anytime(scores, {session.session: session.candidates for session in sessions})),
        chains=[funnel for name in own for funnel in shares.funnels(name, own[name])],
        errors=[errors for name in own for errors in shares.error_shares(name, own[name])],
        agreement=list(agreements(sessions)),
        statistics=statistics(scores, tally, seed),
        notes=[*warnings(scores), *_notes(sessions)],
    )


def analyze_one(experiment: Experiment, session: str) -> SessionAnalysis:
    tally, standing = experiment.tally, experiment.tally.sessions[session]
    task, arm = tally.tasks[standing.task], tally.entrant(standing.entrant).arm
    return analyze_session(session, experiment.records(session), task, arm, tally.settings.quality_cap)


def _notes(sessions: Sequence[SessionAnalysis]) -> Iterator[str]:
    if unjudged := [session.unjudged for session in sessions if session.unjudged]:
        yield (
            f"{counted(sum(unjudged), 'candidate')} in {counted(len(unjudged), 'session')} went unjudged, "
            "so resolution and spoilt plans may be undercounted."
        )
    if models := sorted({review.source for session in sessions for review in session.reviews if review.by_model}):
        yield f"Model-labelled, not by people: {', '.join(models)}."
