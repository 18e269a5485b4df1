"""What each change did to a forked session, beside the plain forks of the same step."""

from collections import defaultdict

from msgspec import structs

from replays.analysis.results import ForkOutcome
from replays.events import Forked
from replays.scoring.scores import Scores
from replays.state.run import RunState


def fork_outcomes(run_state: RunState, scores: Scores) -> list[ForkOutcome]:
    forks = {one.entrant: one.fork for one in run_state.sessions.values() if one.fork}
    alike: dict[Forked, list[float | None]] = defaultdict(list)
    for one in scores.entrants:
        if fork := forks.get(one.name):
            alike[_conditions(fork)].append(one.daq)
    outcomes = []
    for one in scores.entrants:
        if fork := forks.get(one.name):
            # Where the plain forks were kept apart, none of them is the one to compare with.
            plain = alike.get(_plain(fork), []) if fork.message or fork.model else []
            gain = one.daq - plain[0] if len(plain) == 1 and plain[0] is not None and one.daq is not None else None
            place = fork.parent_head, fork.session, fork.step
            scored = one.sessions - one.errors - one.unfinished
            change = fork.model, fork.told, fork.message
            outcomes.append((fork, ForkOutcome(one.name, *place, *change, scored, one.feasibility, one.daq, gain)))
    outcomes.sort(
        key=lambda pair: (pair[0].parent_log, pair[0].session, pair[0].step, pair[0].model or "", pair[0].message)
    )
    return [outcome for _, outcome in outcomes]


def _conditions(fork: Forked) -> Forked:
    """The parent's head moves when its log is extended."""
    return structs.replace(fork, parent_head="")


def _plain(fork: Forked) -> Forked:
    """The same fork less its message or, if it has none, less its change of model."""
    return structs.replace(_conditions(fork), message="", told=(), model=fork.model if fork.message else None)
