"""The built-in agent: ask the model, run its commands, and show it what they printed."""

from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

import trio
from msgspec import Struct, structs

from arena.agents.shell_texts import CUT_SHORT, NOT_SUBMITTED, SYSTEM, TOOLS, misuse, observed
from arena.errors import ModelFault
from arena.models.apis.shapes import Json, ModelTurn, ToolCall, parsed, user
from arena.models.history import shorten
from arena.models.increments import last_step
from arena.models.portable import rewritten, rewritten_turn
from arena.models.vendors import split_name
from arena.models.wire import CallFailure, encode
from arena.sessions.session import Session
from replays import events as e
from replays.settings import Entrant, Model
from sandboxes.spec import Report
from scenarios.task import Task

MAX_STALLS = 3  # Replies in a row that are empty or cut short, and call no tool.


class Shell(Struct, frozen=True):
    resumable: bool = True
    mounts: Mapping[str, Path] = {}
    versions: Mapping[str, str] = {}

    async def work(self, session: Session) -> e.Ending:
        return await Conversation(session).hold()


async def prepare(entrant: Entrant, tasks: Sequence[Task], report: Report) -> Shell:
    return Shell()


class Conversation:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._caller = session.caller()
        self._api = self._caller.provider.api
        self._opening = self._caller.provider.opening(SYSTEM, session.instructions, TOOLS)
        self._messages = list(self._opening.messages)
        self._already_run: deque[e.CommandFinished] = deque()
        self._stalls = 0
        self._unsaid = _unsaid(session.history)

    async def hold(self) -> e.Ending:
        ending = await self._take_up()
        while not ending:
            turn = await self._next_turn()
            ending = await self._act(turn) if isinstance(turn, ModelTurn) else turn
        return ending

    async def _next_turn(self) -> ModelTurn | e.Ending:
        session = self._session
        self._add(*map(user, self._unsaid))
        self._unsaid = []
        while not (limit := session.limit_reached()):
            if absent := session.notices.absent_from(self._messages):
                self._add(user("\n\n".join(absent)))
            outcome = await self._caller.call(structs.replace(self._opening, messages=tuple(self._messages)))
            if not isinstance(outcome, CallFailure) and outcome.refusal != "overflow":
                session.notices.answered(self._messages)
                return outcome.turn
            if outcome.refusal == "filter":
                return "refused"
            if outcome.refusal == "overflow" and (
                cut := shorten(self._api, self._messages, len(self._opening.messages))
            ):
                session.log.note(e.HistoryShortened(cut))
            elif (
                outcome.refusal != "garbled"
            ):  # The arena writes these requests, so a bad one is not the model's doing.
                failure = outcome if isinstance(outcome, CallFailure) else CallFailure("its context is too small")
                raise ModelFault(self._caller.provider.complaint(failure))
        return limit

    async def _act(self, turn: ModelTurn) -> e.Ending | None:
        await trio.lowlevel.checkpoint_if_cancelled()  # The reply may have come after the time was up.
        if turn.stop == "filter":
            return "refused"
        self._add(*turn.messages)
        outputs = [await self._carry_out(call) for call in turn.calls]
        if turn.stop != "garbled":
            self._stalls = self._stalls + 1 if not turn.calls and (turn.stop != "done" or not turn.text) else 0
        ending = self._ending(turn)
        if self._session.notices.pending():  # A background job may have delivered since the last command.
            await self._session.snapshot(finishing=ending is not None)
        absent = self._session.notices.absent_from(self._messages)
        if ending and not absent and not self._unsaid:
            return ending
        if turn.calls:
            outputs[-1] = "\n\n".join([outputs[-1], *(text for text in absent if text not in outputs[-1])])
            self._add(*self._api.answer(zip(turn.calls, outputs, strict=True)))
        elif not absent and not self._unsaid:
            self._add(user(CUT_SHORT))
        return None

    def _ending(self, turn: ModelTurn) -> e.Ending | None:
        """How the session ends with this turn, unless a notice is still to be sent."""
        if turn.calls:
            submits = any(call.name == "submit" for call in turn.calls) and not any(map(misuse, turn.calls))
            return "submitted" if submits else None
        if turn.stop == "done" and turn.text:
            return "exited"
        return "stalled" if self._stalls >= MAX_STALLS else None

    async def _carry_out(self, call: ToolCall) -> str:
        if error := misuse(call):
            return error
        if call.name == "submit":  # The model sees this only if the session goes on.
            return NOT_SUBMITTED
        if self._already_run:
            finished = self._already_run.popleft()
        else:
            command = (parsed(call.arguments) or {})["command"]
            finished = await self._session.execute(command, self._session.limits.command_timeout, call_id=call.id)
        return observed(finished)

    async def _take_up(self) -> e.Ending | None:
        """Rebuild the conversation from earlier attempts, and finish the step at which they stopped."""
        if not (step := last_step(self._session.history)):
            return None
        self._caller.increments.add(step.call, step.messages)
        self._already_run.extend(step.finished)
        api, _ = split_name(Model(step.model))
        self._messages, turn = step.messages, api.read(step.reply) if step.reply else None
        if step.model != self._caller.provider.model.name:  # A fork has handed the conversation to another model.
            self._messages = [*self._opening.messages[:-1], *rewritten(step.messages, api, self._api)]
            turn = turn and rewritten_turn(turn, api, self._api)
        if turn and turn.stop != "overflow" and (ending := await self._act(turn)):
            return ending
        if self._session.restart_note:
            self._add(user(self._session.restart_note))
        return None

    def _add(self, *messages: Json) -> None:
        self._messages += map(encode, messages)


def _unsaid(history: Sequence[e.Record]) -> list[str]:
    """The messages of forks that no request has held yet."""
    unsaid = []
    for record in history:
        match record.event:
            case e.Forked(message=message) if message:
                unsaid.append(message)
            case e.ModelCalled(role="agent"):
                unsaid.clear()
    return unsaid
