"""Quality against time and cost: the DAQ that each entrant would have had, had its sessions been stopped early."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Literal

from replays.analysis.results import Anytime, Candidate
from replays.scoring import metrics
from replays.scoring.metrics import Trial
from replays.scoring.scores import Scores

QUARTILES = (0.25, 0.5, 0.75, 1.0)
Measure = Literal["seconds", "cost_usd"]


def anytime(scores: Scores, candidates: Mapping[str, Sequence[Candidate]]) -> Iterator[Anytime]:
    priced = [one.name for one in scores.entrants if one.model and one.cost_usd is not None]
    yield from _curves("seconds", [one.name for one in scores.entrants], scores, candidates)
    yield from _curves("cost_usd", priced, scores, candidates)


def _curves(
    by: Measure, entrants: Sequence[str], scores: Scores, candidates: Mapping[str, Sequence[Candidate]]
) -> Iterator[Anytime]:
    """The budgets are the quartiles of what the entrants' submitted plans took, so that all share them."""
    scored = [one for one in scores.sessions if one.trial and one.reference is not None and one.entrant in entrants]
    scored = [one for one in scored if all(getattr(made, by) is not None for made in candidates[one.id])]
    totals = sorted(getattr(candidates[one.id][-1], by) for one in scored if candidates[one.id])
    budgets = sorted({totals[ceil(share * len(totals)) - 1] for share in QUARTILES}) if totals else []
    for entrant in entrants:
        own = [one for one in scored if one.entrant == entrant]
        for budget in budgets:
            trials = (_stopped(one.task, candidates[one.id], by, budget) for one in own)
            yield Anytime(entrant, by, budget, metrics.daq(trials))


def _stopped(task: str, candidates: Sequence[Candidate], by: Measure, budget: float) -> Trial:
    quality = next((one.quality for one in reversed(candidates) if getattr(one, by) <= budget), None)
    return Trial(task, quality is not None, quality or 0.0)
