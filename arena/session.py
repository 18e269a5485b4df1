"""A session as its agent sees it: a sandbox, a client, a clock and a journal."""

from collections.abc import Mapping, Sequence

import trio

from arena.clock import Clock
from arena.desk import Desk
from arena.errors import RunBudgetSpent
from arena.journal import Journal
from arena.run import Run
from arena.workspace import Workspace
from replays import events as e
from replays.analysis.attempt import worked
from replays.blob import Blob
from replays.workspace import plan_path
from sandboxes.commands import Call, Reply
from sandboxes.sandbox import Result, Sandbox
from sandboxes.spec import SandboxWrecked


class Session:
    def __init__(
        self, run: Run, journal: Journal, sandbox: Sandbox, instructions: str, history: Sequence[e.Record]
    ) -> None:
        settings = run.settings
        self.run, self.journal, self.sandbox, self.instructions = run, journal, sandbox, instructions
        self.history = history  # The events of the attempts that this one continues.
        self.task = run.tasks[journal.standing.task]
        self.entrant = run.tally.entrant(journal.standing.entrant)
        self.limits = settings.limits
        self.clock = Clock(journal, self.limits.time_limit - worked(history))
        self._plans = {plan_path(case) for case in self.task.cases}
        self.workspace = Workspace(sandbox, self._plans, history)
        model = run.providers.completer(settings.client_model, journal, "client") if settings.client_model else None
        self.desk = Desk(self.task, self.entrant.arm, settings.policy, model, journal, self.clock)
        self.desk.recall(history)

    def limit_reached(self) -> e.Limit | None:
        """What forbids another model call, if anything does."""
        spent = self.journal.standing.budgeted
        if spent.replies >= self.limits.max_steps:
            return "steps"
        if self.limits.max_cost is not None and spent.dollars >= self.limits.max_cost:
            return "cost"
        if self.run.budget_spent:
            raise RunBudgetSpent
        return None

    async def execute(
        self, command: str, seconds: float, env: Mapping[str, str] = {}, call_id: str | None = None
    ) -> e.CommandFinished:
        """Run a command, on record. What it printed and the files that it changed are committed together."""
        await self.journal.record(e.CommandStarted(command, call_id=call_id))
        result = Result(exit_code=None, size=0)
        try:
            result = await self.sandbox.run(command, seconds, env)
            changes = await self.workspace.changes(result.stamp)
        except (SandboxWrecked, trio.Cancelled) as error:
            # An interrupted run leaves the command unfinished, for `resume` to run again.
            if isinstance(error, SandboxWrecked) or self.clock.expired:
                result.stopped = "time" if self.clock.expired else result.stopped
                self.journal.note(_finished(result, call_id))
            raise
        self.journal.note(finished := _finished(result, call_id), *changes)
        await self._amend_if_complete()
        return finished

    async def snapshot(self) -> None:
        """Record the files that have changed, at a step of an agent that runs its own commands."""
        self.journal.note(*await self.workspace.changes())
        await self._amend_if_complete()

    async def ask(self, call: Call) -> Reply:
        await self.snapshot()
        return await self.desk.ask(call)

    async def amend(self, round: int | None) -> None:
        if amended := self.desk.amendments(round):
            await self.journal.record(*amended)
            await self.sandbox.put(self.desk.board())

    def notices(self) -> list[str]:
        """Changes of requirement that the agent has yet to see. It may not finish until it has been shown them."""
        return self.desk.take_unseen()

    async def _amend_if_complete(self) -> None:
        files = self.workspace.files
        if all(path in files and files[path].size for path in self._plans):
            await self.amend(None)


def _finished(result: Result, call_id: str | None) -> e.CommandFinished:
    return e.CommandFinished(Blob.of(result.output), result.size, result.exit_code, result.stopped, call_id)
