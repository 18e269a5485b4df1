"""The built-in agent: ask the model, run its commands, and show it what they printed."""

from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

import trio
from msgspec import Struct, structs

from arena.agents.shell_history import clip, shorten
from arena.agents.shell_texts import CUT_SHORT, MAX_SHOWN, SYSTEM, TOOLS, misuse, resumed, shown
from arena.errors import ModelFault
from arena.models.apis.shapes import Json, ModelTurn, ToolCall, parsed, user
from arena.models.increments import messages_of
from arena.models.wire import ModelReply, decode, encode
from arena.sessions.session import Session
from replays import events as e
from replays.settings import Entrant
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

    async def hold(self) -> e.Ending:
        ending = await self._take_up()
        while not ending:
            turn = await self._next_turn()
            ending = await self._act(turn) if isinstance(turn, ModelTurn) else turn
        return ending

    async def _next_turn(self) -> ModelTurn | e.Limit:
        while not (limit := self._session.limit_reached()):
            outcome = await self._caller.call(structs.replace(self._opening, messages=self._messages))
            if isinstance(outcome, ModelReply):
                return outcome.turn
            if not (outcome.overflow and (cut := shorten(self._api, self._messages, len(self._opening.messages)))):
                raise ModelFault(self._caller.provider.complaint(outcome))
            self._session.log.note(e.HistoryShortened(cut))
        return limit

    async def _act(self, turn: ModelTurn) -> e.Ending | None:
        await trio.lowlevel.checkpoint_if_cancelled()  # The reply may have come after the time was up.
        self._add(*turn.messages)
        outputs = [await self._carry_out(call) for call in turn.calls]
        if self._session.task.ledger.amendments:  # A background job may have delivered since the last command.
            await self._session.snapshot()
        notices = self._session.notices()
        self._stalls = self._stalls + 1 if not turn.calls and (turn.cut_short or not turn.text) else 0
        if turn.calls:
            if not notices and any(call.name == "submit" for call in turn.calls) and not any(map(misuse, turn.calls)):
                return "submitted"
            outputs[-1] = "\n\n".join([outputs[-1], *notices])
            self._add(*self._api.answer(zip((call.id for call in turn.calls), outputs, strict=True)))
        elif notices or 0 < self._stalls < MAX_STALLS:
            self._add(user("\n\n".join(notices) or CUT_SHORT))
        else:
            return "exited"
        return None

    async def _carry_out(self, call: ToolCall) -> str:
        if error := misuse(call):
            return error
        if call.name == "submit":  # The model sees this only if the session goes on.
            return "Not submitted yet. Deal with what else you are told here, and then submit again."
        if self._already_run:
            finished = self._already_run.popleft()
        else:
            command = (parsed(call.arguments) or {})["command"]
            finished = await self._session.execute(command, self._session.limits.command_timeout, call_id=call.id)
        return shown(finished, clip(finished.output.text(), MAX_SHOWN))

    async def _take_up(self) -> e.Ending | None:
        """Rebuild the conversation from earlier attempts, and finish the step at which they stopped."""
        events = [record.event for record in self._session.history]
        calls = [event for event in events if isinstance(event, e.ModelCalled) and event.role == "agent"]
        if not calls:
            return None
        last = calls[-1]
        self._messages = messages_of(last, calls)
        self._caller.increments.add(last.call, self._messages)
        since = events[events.index(last) :]
        self._already_run.extend(event for event in since if isinstance(event, e.CommandFinished))
        reply = next((event for event in since if isinstance(event, e.ModelReplied) and event.call == last.call), None)
        if reply and (ending := await self._act(self._api.read(decode(reply.reply.read())))):
            return ending
        self._add(user("\n\n".join([resumed(self._session.workspace.missing), *self._session.notices()])))
        return None

    def _add(self, *messages: Json) -> None:
        self._messages += map(encode, messages)
