"""The client in one session, as the command `ask` reaches it."""

from collections.abc import Collection, Sequence

from arena.recording.session_log import SessionLog
from arena.sessions.clock import Clock
from orsim.client import Client, Complete
from orsim.controller import Policy
from orsim.exchange import Exchange
from replays import events as e
from replays.settings import Arm
from sandboxes.commands import Call, Reply
from scenarios.task import Task

MAX_QUESTION = 16 << 10
REFUSALS = {
    "no_ask": Reply("The client is not available for questions in this engagement.", 1),
    "empty": Reply('The question is empty. Usage: ask "QUESTION"', 2),
    "oversized": Reply(f"The question is longer than {MAX_QUESTION:,} bytes. Ask a shorter one.", 2),
    "not_utf8": Reply("The question is not UTF-8 text.", 2),
    "budget": Reply("You have used all your questions.", 1),
}


class ClientSession:
    def __init__(
        self, task: Task, arm: Arm, policy: Policy, model: Complete | None, log: SessionLog, clock: Clock
    ) -> None:
        self._task, self._arm, self._policy, self._model = task, arm, policy, model
        self._log, self._clock = log, clock
        self._exchanges: list[Exchange] = []
        self._owed: list[Exchange] = []
        self._handed_over: set[str] = set()

    def recall(self, history: Sequence[e.Record]) -> None:
        """Take up where an earlier attempt stopped."""
        for record in history:
            match record.event:
                case e.Answered(exchange):
                    self._exchanges.append(exchange)
                    self._owed.append(exchange)
                case e.Forked(told=told):
                    self._handed_over.update(told)
                case e.CommandFinished():  # Only a command that was cut short will put its questions again.
                    self._owed.clear()

    async def ask(self, call: Call, amended: Collection[str]) -> Reply:
        raw = b" ".join(call.args).strip()
        question = raw[:MAX_QUESTION].decode(errors="replace")
        if owed := next((exchange for exchange in self._owed if exchange.question == question), None):
            self._owed.remove(owed)
            return Reply(owed.reply)
        if refusal := self._refuse(raw, question):
            await self._log.record(refusal)
            return REFUSALS[refusal.reason]
        ledger = self._task.ledger.amended(amended)
        given = {*amended, *(fact.id for fact in ledger.facts if fact.hidden and self._arm == "told")}
        given |= self._handed_over
        with self._clock.paused():
            client = Client(ledger, self._task.brief, self._policy, self._model)
            exchange = await client.answer(question, self._exchanges, given)
        self._exchanges.append(exchange)
        await self._log.record(e.Answered(exchange))
        return Reply(exchange.reply)

    def forget_answers(self) -> None:
        """A requirement has changed, so what an interrupted command was told may be out of date."""
        self._owed.clear()

    def _refuse(self, raw: bytes, question: str) -> e.QuestionRefused | None:
        if self._arm == "no-ask":
            return e.QuestionRefused(question, "no_ask")
        if len(raw) > MAX_QUESTION:
            return e.QuestionRefused(question, "oversized")
        if question.encode() != raw:
            return e.QuestionRefused(question, "not_utf8")
        if not question.strip():
            return e.QuestionRefused(question, "empty")
        if not self._policy.admits(len(self._exchanges)):
            return e.QuestionRefused(question, "budget")
        return None
