"""The client in one session: the command `ask`, and notices of requirements that change."""

from collections.abc import Sequence

from arena.recording.session_log import SessionLog
from arena.sessions.clock import Clock
from orsim.client import Client, Complete, notice
from orsim.controller import Policy
from orsim.exchange import Exchange
from replays import events as e
from replays.settings import Arm
from sandboxes.commands import Call, Reply
from sandboxes.sandbox import File
from scenarios.task import Task

MAX_QUESTION = 16 << 10
NOTICES = "/input/notices.md"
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
        self._amended: dict[str, str] = {}
        self._unseen: list[str] = []
        self._owed: list[Exchange] = []

    def recall(self, history: Sequence[e.Record]) -> None:
        """Take up where an earlier attempt stopped."""
        for record in history:
            match event := record.event:
                case e.Answered(exchange):
                    self._exchanges.append(exchange)
                    self._owed.append(exchange)
                case e.CommandFinished():  # Only a command that was cut short will put its questions again.
                    self._owed.clear()
                case e.FactAmended():
                    self._amended[event.fact] = event.notice
                    self._unseen.append(event.notice)
                case e.ModelCalled(role="agent"):
                    self._unseen.clear()

    async def ask(self, call: Call) -> Reply:
        raw = b" ".join(call.args).strip()
        question = raw[:MAX_QUESTION].decode(errors="replace")
        if owed := next((exchange for exchange in self._owed if exchange.question == question), None):
            self._owed.remove(owed)
            return Reply(owed.reply)
        if refusal := self._refuse(raw, question):
            await self._log.record(refusal)
            return REFUSALS[refusal.reason]
        ledger = self._task.ledger.amended(self._amended)
        given = {*self._amended, *(fact.id for fact in ledger.facts if fact.hidden and self._arm == "told")}
        with self._clock.paused():
            client = Client(ledger, self._task.brief, self._policy, self._model)
            exchange = await client.answer(question, self._exchanges, given)
        self._exchanges.append(exchange)
        await self._log.record(e.Answered(exchange))
        return Reply(exchange.reply)

    def amendments(self, round: int | None) -> list[e.FactAmended]:
        """Put into effect what is due as `round` opens or, with None, at a complete candidate. Record the result."""
        due = [one for one in self._task.ledger.amendments if one.round == round and one.fact not in self._amended]
        self._amended |= {amendment.fact: notice(amendment) for amendment in due}
        self._unseen += map(notice, due)
        if due:
            self._owed.clear()  # Those answers may be out of date now.
        return [e.FactAmended(amendment.fact, notice(amendment)) for amendment in due]

    def notices_file(self) -> dict[str, File]:
        """The file of all notices so far, for agents that read files rather than messages."""
        return {NOTICES: File("\n\n".join(self._amended.values()).encode() + b"\n", 0o444)} if self._amended else {}

    def take_unseen(self) -> list[str]:
        unseen, self._unseen = self._unseen, []
        return unseen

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
