"""What the analyses find. Rates are fractions, an undefined figure is None, and events are named by their `seq`."""

from typing import Literal, get_args

from msgspec import Struct

from orsim.ledger import Cue
from replays.labels import Chain, Miss, Mistake
from replays.settings import Arm
from verifiers.verdict import Category

Stage = Literal["S1", "S2", "S3", "S4", "S5", "S6"]
MilestoneName = Literal["code_written", "solver_run", "first_candidate", "complete_candidate", "checked", "submitted"]
Cause = Literal["never_disclosed", "selector_missed", "withheld", "notice_ignored", "told", "in_brief", "unanchored"]

STAGES: tuple[Stage, ...] = get_args(Stage)
MILESTONES: tuple[MilestoneName, ...] = get_args(MilestoneName)  # Each ends the stage in the same place.
CAUSES: tuple[Cause, ...] = get_args(Cause)  # Of several, the first is the one that counts.
CATEGORIES: tuple[Category, ...] = get_args(Category)
BINS = ("no_H", "H", "HC", "HCA", "HCAE", "HCAEU")
RULES = "rules"  # The source of the error categories that the verifier's rules give.


# One session


class Milestone(Struct, frozen=True):
    name: MilestoneName
    seq: int  # It holds from this event on.
    events: tuple[int, ...]
    implied: bool  # It was not seen itself, but a later one was.


class Question(Struct, frozen=True):
    session: str
    seq: int
    question: str
    stage: Stage
    stage_events: tuple[int, ...]  # What began the stage. For S1, the session's start.
    resolved: bool
    resolution: tuple[int, ...]  # The candidate before it, if there was one, and the later one that confirms it.
    taught: tuple[str, ...]  # The required facts that it was the first to give. With any, it was useful.


class Candidate(Struct, frozen=True):
    session: str
    seq: int
    seconds: float  # Of working time.
    model_calls: int
    cost_usd: float | None
    outcome: Literal["feasible", "infeasible", "not_submitted", "superseded"]
    objective: float | None
    quality: float | None
    broken: tuple[str, ...]
    submitted: bool
    amended: tuple[str, ...]  # Rules that it breaks as they were changed later. With no other fault, it is superseded.


class Spoilt(Struct, frozen=True):
    """A session that had a better plan than the one it delivered."""

    session: str
    best: Candidate
    outcome: str
    objective: float | None


class Nearby(Struct, frozen=True):
    seq: int
    question: str


class FactFate(Struct, frozen=True):
    fact: str
    cause: Cause
    events: tuple[int, ...]  # Where it was told, withheld or missed.
    nearest: tuple[Nearby, ...] = ()  # For a fact that was never disclosed,
    cue: Cue | None = None  # and what should have prompted a question.


class BrokenRule(Struct, frozen=True):
    """One rule that a session's final verdict found broken, however many times."""

    session: str
    rule: str | None
    facts: tuple[str, ...]
    cause: Cause
    category: Category | None
    cases: tuple[str, ...]
    count: int
    message: str  # The first.
    fates: tuple[FactFate, ...]


class Review(Struct, frozen=True):
    """One source's labels on a session. An aspect that it did not look at is None."""

    session: str
    source: str
    by_model: bool
    chains: tuple[Chain, ...] | None = None
    mistakes: tuple[Mistake, ...] | None = None
    misses: tuple[Miss, ...] | None = None


class SessionAnalysis(Struct, frozen=True):
    session: str
    milestones: list[Milestone]
    questions: list[Question]
    candidates: list[Candidate]
    unjudged: int  # Candidates with no verdict.
    spoilt: Spoilt | None
    violations: list[BrokenRule]
    reviews: list[Review]
    commands: list[int]
    undisclosed: list[str]  # The hidden facts behind its failures that the selector never picked.
    obtained: list[str]  # The required facts that an answer gave it,
    missed: list[str]  # and those that none did. The `told` arm has no need to ask, so it has neither.


# Each entrant


class StageRate(Struct, frozen=True):
    entrant: str
    stage: Stage
    questions: int
    share: float | None  # Tasks weigh the same.
    resolution: float | None  # Questions are pooled.


class Asking(Struct, frozen=True):
    entrant: str
    questions: int
    precision: float | None  # The share of questions that were useful. Questions are pooled.
    recall: float | None  # The share of required facts that were obtained. Tasks weigh the same.


class MissedFact(Struct, frozen=True):
    """A required fact, and the scored sessions that could have asked for it and never obtained it."""

    task: str
    fact: str
    sessions: list[str]
    cue: Cue | None


class CauseCounts(Struct, frozen=True):
    entrant: str
    counts: dict[Cause, int]


class Anytime(Struct, frozen=True):
    """The DAQ of the last judged candidates that each session had within a budget."""

    entrant: str
    by: Literal["seconds", "cost_usd"]
    budget: float
    daq: float | None


class Funnel(Struct, frozen=True):
    entrant: str
    source: str
    by_model: bool
    sessions: int
    opportunities: int
    shares: dict[str, float | None]  # By BINS. Tasks weigh the same.
    step_quality: float | None  # Over complete chains, from 0 to 1.


class ErrorShares(Struct, frozen=True):
    entrant: str
    source: str
    by_model: bool
    errors: int
    shares: dict[Category, float | None]


class Agreement(Struct, frozen=True):
    sources: tuple[str, str]
    aspect: Literal["opportunities", "depth", "grades", "categories", "misses"]
    items: int
    observed: float
    kappa: float | None


# Statistics


class Estimate(Struct, frozen=True):
    """A figure and its 95% bootstrap interval over tasks. One task gives no interval."""

    value: float | None
    low: float | None = None
    high: float | None = None


class Shortfall(Struct, frozen=True):
    """1 - DAQ = infeasibility + quality - gain."""

    infeasibility: float
    quality: float  # Lost by feasible plans that are worse than the reference.
    gain: float  # Won by those that beat it.


class EntrantStatistics(Struct, frozen=True):
    entrant: str
    scripted: bool
    tasks: int
    feasibility: Estimate
    quality: Estimate
    daq: Estimate
    all_pass: dict[int, float]  # By k, the chance that k repeats are all feasible.
    shortfall: Shortfall | None
    ranks: dict[str, int]  # By alpha, within its arm.


class Difference(Struct, frozen=True):
    """`first` less `second`, on the tasks that both have."""

    first: str
    second: str
    tasks: int
    feasibility: Estimate
    daq: Estimate
    separated: bool  # Whether the interval of the DAQ leaves out 0. If not, either of these would do it:
    more_tasks: int | None  # None where no number would, or the run cannot tell.
    more_repeats: int | None


class ArmComparison(Struct, frozen=True):
    """One agent and model, in each arm that it played."""

    name: str
    entrants: dict[Arm, str]
    daq: dict[Arm, Estimate]
    asking_gap: Estimate  # Ask less no-ask: what asking won.
    telling_gap: Estimate  # Told less ask: what asking left unwon.


class Slice(Struct, frozen=True):
    by: Literal["scenario", "class", "arm"]
    value: str
    entrant: str
    tasks: int
    sessions: int
    feasibility: float | None
    daq: Estimate


class CostPoint(Struct, frozen=True):
    entrant: str
    cost_usd: float  # Of a scored session, on average.
    cost_is_lower_bound: bool
    daq: float
    efficient: bool  # No other entrant of its arm is as cheap and as good, and better in one of the two.
    arm: Arm


class Statistics(Struct, frozen=True):
    seed: int
    resamples: int
    entrants: list[EntrantStatistics]
    differences: list[Difference]
    rank_stability: dict[str, float | None]  # By alpha, Kendall's tau-b against the ranking at alpha = 1.
    breakdowns: list[Slice]
    frontier: list[CostPoint]
    arms: list[ArmComparison]


class ForkOutcome(Struct, frozen=True):
    """The forks of one step that were given the same change."""

    entrant: str
    parent_head: str
    session: str  # The parent's.
    step: int
    model: str | None  # If it is another.
    told: tuple[str, ...]
    message: str
    sessions: int  # Those that are scored.
    feasibility: float | None
    daq: float | None
    gain: float | None  # In DAQ, over the plain forks of that step.


class Analysis(Struct, frozen=True):
    head: str
    questions: list[Question]
    violations: list[BrokenRule]
    milestones: dict[str, list[Milestone]]  # By session.
    candidates: list[Candidate]
    spoilt: list[Spoilt]
    reviews: list[Review]
    stages: list[StageRate]
    asking: list[Asking]
    missed: list[MissedFact]
    causes: list[CauseCounts]
    anytime: list[Anytime]
    chains: list[Funnel]
    errors: list[ErrorShares]
    agreement: list[Agreement]
    statistics: Statistics
    notes: list[str]  # What a reader must know before quoting any of it.
    forks: list[ForkOutcome] = []
