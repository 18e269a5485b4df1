"""A session as its agent sees it: a sandbox, a client, a clock and a log."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager

import trio

from arena.errors import RunBudgetSpent
from arena.models.caller import Caller
from arena.sessions.assignment import Assignment
from arena.sessions.cheap_commands import computes
from arena.sessions.client import ClientSession
from arena.sessions.clock import Clock
from arena.sessions.machine import judge_with_cores, scheduler_for
from arena.sessions.workspace import Workspace
from replays import events as e
from replays.blob import Blob
from replays.state.attempt import worked
from replays.state.workspace import plan_path
from sandboxes.commands import Call, Reply
from sandboxes.sandbox import Result, Sandbox
from sandboxes.scheduling.sandbox_cores import SandboxCores
from sandboxes.spec import SandboxWrecked
from verifiers.episodes import Episodes
from verifiers.judge import Judge


class Session:
    def __init__(
        self, assignment: Assignment, sandbox: Sandbox, instructions: str, history: Sequence[e.Record]
    ) -> None:
        settings, log, providers = assignment.settings, assignment.log, assignment.providers
        self.task, self.entrant, self.settings, self.log = assignment.task, assignment.entrant, settings, log
        self.sandbox, self.instructions = sandbox, instructions
        self.history = history  # The events of the attempts that this one continues.
        self._assignment = assignment
        self.limits = settings.limits
        self.clock = Clock(log, self.limits.time_limit - worked(history))
        scheduler = scheduler_for(settings, sandbox.machine)
        self.cores = SandboxCores(sandbox, scheduler, settings.resources, self.clock.paused)
        self._plans = {plan_path(case) for case in self.task.cases}
        self.workspace = Workspace(sandbox, self._plans, history)
        model = providers.completer(settings.client_model, log, "client") if settings.client_model else None
        self.client = ClientSession(self.task, self.entrant.arm, settings.policy, model, log, self.clock)
        self.client.recall(history)

    @property
    def episodes(self) -> Episodes:
        """Plays the rounds of a task that unfolds, away from the agent's sandbox."""
        return self._assignment.judge.episodes

    def judge_with_cores(self) -> AbstractAsyncContextManager[Judge]:
        """For trying out the agent's program, on the session's own cores."""
        return judge_with_cores(self._assignment, self.cores)

    def caller(self) -> Caller:
        """For calls to the entrant's model, which are logged and count against its limits."""
        assert self.entrant.model
        return Caller(self._assignment.providers.of(self.entrant.model), self.log, "agent", self.clock, self.limits)

    def limit_reached(self) -> e.Limit | None:
        """What forbids another model call, if anything does."""
        spent = self.log.state.budgeted
        if spent.replies >= self.limits.max_steps:
            return "steps"
        if self.limits.max_cost is not None and spent.dollars >= self.limits.max_cost:
            return "cost"
        if self._assignment.run_budget_spent():
            raise RunBudgetSpent
        return None

    async def execute(
        self, command: str, seconds: float, env: Mapping[str, str] = {}, call_id: str | None = None
    ) -> e.CommandFinished:
        """Run a command, on record. What it printed and the files that it changed are committed together."""
        await self.log.record(e.CommandStarted(command, call_id=call_id))
        result = Result(exit_code=None, size=0)
        try:
            result = await self.cores.run(command, seconds, env, computes)
            changes = await self.workspace.changes(result.stamp)
        except (SandboxWrecked, trio.Cancelled) as error:
            # An interrupted run leaves the command unfinished, for `resume` to run again.
            if isinstance(error, SandboxWrecked) or self.clock.expired:
                result.stopped = "time" if self.clock.expired else result.stopped
                self.log.note(_finished(result, call_id))
            raise
        self.log.note(finished := _finished(result, call_id), *changes)
        await self._amend_if_complete()
        return finished

    async def snapshot(self) -> None:
        """Record the files that have changed, at a step of an agent that runs its own commands."""
        self.log.note(*await self.workspace.changes())
        await self._amend_if_complete()

    async def ask(self, call: Call) -> Reply:
        await self.snapshot()
        return await self.client.ask(call)

    async def amend(self, round: int | None) -> None:
        if amended := self.client.amendments(round):
            await self.log.record(*amended)
            await self.sandbox.put(self.client.notices_file())

    def notices(self) -> list[str]:
        """Changes of requirement that the agent has yet to see. It may not finish until it has been shown them."""
        return self.client.take_unseen()

    async def _amend_if_complete(self) -> None:
        files = self.workspace.files
        if all(path in files and files[path].size for path in self._plans):
            await self.amend(None)


def _finished(result: Result, call_id: str | None) -> e.CommandFinished:
    return e.CommandFinished(Blob.of(result.output), result.size, result.exit_code, result.stopped, call_id)
