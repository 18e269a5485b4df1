"""A session as its agent sees it: a sandbox, a client, a clock and a log."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager

import trio
from msgspec import structs

from arena.errors import RunBudgetSpent
from arena.models.caller import Caller
from arena.sessions.assignment import Assignment
from arena.sessions.cheap_commands import computes
from arena.sessions.client import ClientSession
from arena.sessions.clock import Clock
from arena.sessions.machine import judge_with_cores, scheduler_for
from arena.sessions.notices import Notices, is_real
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

RESERVE = 0.25  # The share of each budget that is left, at least, when a requirement changes.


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
        self.steps_from_outside = 0  # An agent that calls no model through the arena counts its own.
        self.clock = Clock(log, self.limits.time_limit - worked(history))
        scheduler = scheduler_for(settings, sandbox.machine)
        self.cores = SandboxCores(sandbox, scheduler, settings.resources, self.clock.paused)
        self._plans = {plan_path(case) for case in self.task.cases}
        self.workspace = Workspace(sandbox, self._plans, history)
        model = providers.completer(settings.client_model, log, "client") if settings.client_model else None
        self.client = ClientSession(self.task, self.entrant.arm, settings.policy, model, log, self.clock)
        self.client.recall(history)
        self.notices = Notices(self.task.ledger, history)
        self.restart_note = _restart_note(history, self.workspace.missing)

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
        provider = self._assignment.providers.of(self.entrant.model)
        return Caller(provider, self.log, "agent", self.clock, self.limits, self.instructions)

    @property
    def steps_left(self) -> int:
        return self.limits.max_steps - self.log.state.budgeted.steps - self.steps_from_outside

    @property
    def started(self) -> bool:
        """Whether the agent has shown any sign of work."""
        return self.log.state.started or (self.has_a_plan and not self.history)

    @property
    def has_a_plan(self) -> bool:
        return not self._plans.isdisjoint(self.workspace.files)

    def limit_reached(self) -> e.Limit | None:
        """What forbids another model call, if anything does."""
        spent = self.log.state.budgeted
        if self.steps_left <= 0:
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
        await self.amend_if_due()
        return finished

    async def snapshot(self, finishing: bool = False) -> None:
        """Record the files that have changed, at a step of an agent that runs its own commands."""
        self.log.note(*await self.workspace.changes())
        await self.amend_if_due(finishing)

    async def ask(self, call: Call) -> Reply:
        await self.snapshot()
        return await self.client.ask(call, self.notices.given.keys())

    async def amend(self, round: int | None) -> None:
        if due := self.notices.pending(round):
            self.notices.given |= {one.fact: one.notice for one in due}
            self.client.forget_answers()
            await self.log.record(*due)
            await self.sandbox.put(self.notices.file())

    async def amend_if_due(self, finishing: bool = False) -> None:
        """An agent that finishes with no plan at all is held to no rule, and must not gain a second start."""
        if not self.notices.pending():
            return
        plans = [file.content for path, file in self.workspace.files.items() if path in self._plans]
        delivered = len(plans) == len(self._plans) and all(plan is None or is_real(plan) for plan in plans)
        if delivered or (finishing and plans) or self._budget_is_low():
            await self.amend(None)

    async def allow_overtime(self) -> None:
        """For a notice that the time or the money ran out before."""
        await self.log.record()
        self.history, self.restart_note = self.log.read(after=self.log.state.began_at - 1), None
        self.clock.restart(max(self.clock.left, RESERVE * self.limits.time_limit))
        if most := self.limits.max_cost:
            allowed = max(most, self.log.state.budgeted.dollars + RESERVE * most)
            self.limits = structs.replace(self.limits, max_cost=allowed)

    def _budget_is_low(self) -> bool:
        limits, spent = self.limits, self.log.state.budgeted
        shares = self.clock.left / limits.time_limit, 1 - spent.dollars / (limits.max_cost or math.inf)
        return min(shares) <= RESERVE or self.steps_left <= max(1, RESERVE * limits.max_steps)


def _restart_note(history: Sequence[e.Record], missing: Sequence[str]) -> str | None:
    if not history:
        return None
    if isinstance(fork := history[-1].event, e.Forked):  # If nothing is lost, its conversation stays as it was.
        lost = "; ".join(fork.not_restored[:100])
        return f"Your machine was restarted, and these were lost: {lost}." if lost else None
    text = "Your machine was restarted, and your running processes were lost. Only /workspace and /output were restored"
    return f"{text}, without these files, which were too large: {', '.join(missing[:100])}" if missing else f"{text}."


def _finished(result: Result, call_id: str | None) -> e.CommandFinished:
    return e.CommandFinished(Blob.of(result.output), result.size, result.exit_code, result.stopped, call_id)
