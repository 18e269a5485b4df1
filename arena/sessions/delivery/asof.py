"""A task whose plan is a program, which the judge runs date by date. `backtest` tries it on a development window."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial

import trio

from arena.sessions.delivery.file_argument import read_argument
from arena.sessions.delivery.static import Static
from arena.sessions.session import Session
from sandboxes.commands import Call, Handler, Reply
from sandboxes.sandbox import File
from scenarios.task import Task
from verifiers.episodes import Episodes
from verifiers.examiner import UNREADABLE, source_of

EXAMPLE = "/input/rounds/{case}/1/state.json"
DELIVERY = """\
You deliver a program: one Python module with a function `decide(state)`. It will be run over dates that you have not \
seen, on a machine like yours with the client's files in /input and none of your own. At each date it is called with \
what is known then, and has {seconds:g} seconds to return that date's decision as JSON values. The module stays loaded \
from date to date. {example} is an example of a state.

`backtest FILE [CASE]` runs FILE (a .py file, or the .json to deliver) over a development window and prints the \
objective. It does not check the client's rules.

Each file to deliver holds {{"solver_source": "the module's text"}}. {files}"""


class AsOf(Static):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._task = task

    @property
    def instructions(self) -> str:
        example = EXAMPLE.format(case=self._task.cases[0])
        return DELIVERY.format(
            seconds=self._task.verifier.decision_seconds, example=example, files=super().instructions
        )

    @asynccontextmanager
    async def open(self, session: Session) -> AsyncIterator[Mapping[str, Handler]]:
        examples: dict[str, bytes] = {}
        async with session.episodes.open(self._task.verifier) as episode:
            for case in self._task.cases:
                first = await episode.begin(case, "development")
                examples |= {**first.files, EXAMPLE.format(case=case): first.state.encode()}
        await session.sandbox.put({path: File(content, 0o444) for path, content in examples.items()})
        yield {"backtest": partial(self._backtest, session)}

    async def _backtest(self, session: Session, call: Call) -> Reply:
        cases = [case.decode(errors="replace") for case in call.args[1:]] or self._task.cases
        if not call.args or not {*cases} <= {*self._task.cases}:
            return Reply(f"Usage: backtest FILE [CASE]. The cases are {', '.join(self._task.cases)}.", 2)
        content = await read_argument(session, call)
        if isinstance(content, Reply):
            return content
        try:
            source = source_of(content) if call.args[0].endswith(b".json") else content.decode("utf-8-sig")
        except UNREADABLE as error:
            return Reply(f'The file must be Python, or JSON of the form {{"solver_source": TEXT}}: {error}', 1)
        await session.snapshot()
        with call.while_awaited:
            async with session.judge_with_cores() as judge:
                with trio.move_on_after(session.limits.command_timeout):
                    results = [await self._try(judge.episodes, case, source) for case in cases]
                    return Reply("\n".join(map(json.dumps, results)), 0 if all(one["ok"] for one in results) else 1)
        return Reply("The backtest took longer than a command may.", 1)

    async def _try(self, episodes: Episodes, case: str, source: str) -> dict[str, object]:
        done = await episodes.perform(self._task.verifier, case, source, "development")
        ending = {"error": done.failure} if done.failure else {"objective": done.finding.objective}
        return {"case": case, "ok": not done.failure, "dates": len(done.decisions), **ending, "printed": done.printed}
