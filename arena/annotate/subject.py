"""A session that is being labelled, and the checks that every label passes, whoever gives it."""

from collections.abc import Sequence

from msgspec import structs

from replays import events as e
from replays.analysis.experiment import analyze_one
from replays.labels import Chain, Miss, Mistake, Step
from replays.state.attempt import counted, exchanges
from replays.state.experiment import Experiment
from replays.views.replay.steps import Steps


class BadLabel(Exception):
    """A label does not fit the session."""


class NoSuchEvent(BadLabel):
    """A label cites a number that is not one of the events that it could cite."""


class Subject:
    def __init__(self, experiment: Experiment, session: str) -> None:
        self.id = session
        self.task = experiment.state.tasks[experiment.state.sessions[session].task]
        self.records = counted(experiment.records(session))
        self.analysis = analyze_one(experiment, session)
        self.questions = {seq: exchange.question for seq, exchange in exchanges(self.records).items()}
        self.undisclosed = {fact.id: fact for fact in self.task.ledger.facts if fact.id in self.analysis.undisclosed}
        self.steps = {step.first.seq: step for step in Steps(self.records) if _is_conduct(step.event)}
        self._firsts = {seq: first for first, step in self.steps.items() for seq in step.seqs}

    def chain(self, chain: Chain, through: int | None = None) -> Chain:
        (opportunity,) = self._cited([chain.opportunity], through)
        if opportunity not in self.analysis.commands:
            raise BadLabel(f"an opportunity is a command, and event {chain.opportunity} is none")
        steps = tuple(Step(step.grade, self._cited(step.events, through)) for step in chain.steps)
        return Chain(opportunity, steps, chain.note)

    def mistake(self, mistake: Mistake, through: int | None = None) -> Mistake:
        return structs.replace(mistake, events=self._cited(mistake.events, through))

    def miss(self, miss: Miss) -> Miss:
        if miss.question not in self.questions:
            raise NoSuchEvent(f"event {miss.question} is not one of this session's questions")
        if miss.fact not in self.undisclosed:
            known = ", ".join(self.undisclosed) or "none"
            raise BadLabel(f"{miss.fact!r} is not an undisclosed fact behind a rule that this session broke ({known})")
        return miss

    def _cited(self, events: Sequence[int], through: int | None) -> tuple[int, ...]:
        """Each as the first event of its step, so that citing a command and citing its result are the same."""
        for seq in events:
            if seq not in self._firsts or self._firsts[seq] > (through or seq):
                raise NoSuchEvent(f"event {seq} is not in this session's transcript")
        return tuple(sorted({self._firsts[seq] for seq in events}))


def _is_conduct(event: e.Event) -> bool:
    if isinstance(event, e.ModelCalled):
        return event.role == "agent"
    return not isinstance(event, e.Annotated | e.CandidateJudged | e.HistoryShortened)
