"""Puts plans to a task's own code, in the way that its type calls for."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import trio
from msgspec import Struct, convert

from verifiers.episodes import Episodes, Turn
from verifiers.finding import Finding, malformed
from verifiers.pool import Pool
from verifiers.verifier import Verifier
from verifiers.worker import START_SECONDS, TaskFault, Worker

UNREADABLE = (ValueError, RecursionError)

Reviewer = Callable[[str, str], Awaitable[str]]
"""One model call: a system prompt and a user message in, the reply's text out."""


class _Delivered(Struct):
    solver_source: str


def source_of(plan: bytes) -> str:
    """The program in an as-of plan. Raises one of UNREADABLE."""
    return convert(json.loads(plan), _Delivered).solver_source.encode().decode()


class Examiner:
    def __init__(
        self, pool: Pool, episodes: Episodes, seconds: float, verifier: Verifier, reviewer: Reviewer | None
    ) -> None:
        self._pool, self._episodes, self._seconds = pool, episodes, seconds
        self._verifier, self._reviewer = verifier, reviewer

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why its verdicts may not compare with others."""
        return ()

    async def examine(self, plans: Mapping[str, bytes]) -> dict[str, Finding]:
        if self._verifier.type == "static":
            return await self._finished(plans)
        examine = self._asof if self._verifier.type == "asof" else self._rolling
        return {case: await examine(case, plan) for case, plan in plans.items()}

    async def _asof(self, case: str, plan: bytes) -> Finding:
        try:
            source = source_of(plan)
        except UNREADABLE as error:
            return malformed(f'the plan must be {{"solver_source": TEXT}}: {error}')
        return (await self._episodes.perform(self._verifier, case, source)).finding

    async def _rolling(self, case: str, plan: bytes) -> Finding:
        try:
            decisions = [json.dumps(decision).encode() for decision in convert(json.loads(plan), list[Any])]
        except UNREADABLE as error:
            return malformed(f"the plan must be a list of decisions: {error}")
        async with self._episodes.open(self._verifier) as episode:
            turns = [turn async for turn in episode.replay(case, decisions)]
        return unfinished(turns, len(decisions)) or turns[-1]

    async def _finished(self, plans: Mapping[str, bytes]) -> dict[str, Finding]:
        if not plans:
            return {}
        async with self._pool.worker(self._verifier.files) as worker:
            return {case: await self._judge(worker, case, plan) for case, plan in plans.items()}

    async def _judge(self, worker: Worker, case: str, plan: bytes, evidence: Any = None) -> Finding:
        verifier = self._verifier
        how = {"protocol": verifier.protocol, "entry": verifier.entry, "terms": verifier.terms}
        what = {"case": case, "path": verifier.cases[case], "plan": plan, "evidence": evidence}
        return await self._call(worker, "judge", **how, **what, seconds=self._seconds)

    async def _call(self, worker: Worker, operation: str, **arguments: object) -> Finding:
        with trio.move_on_after(START_SECONDS + self._seconds):
            finding = await worker.call(operation, Finding, **arguments)
            if finding.fault:
                raise TaskFault(finding.fault)
            return finding
        raise TaskFault("the judge stopped answering")


def unfinished(turns: list[Turn], decisions: int) -> Finding | None:
    """What is wrong, unless the decisions took the episode exactly to its end."""
    if turns[-1].refused:
        return turns[-1]
    if not turns[-1].over:
        return malformed(f"nothing was committed for round {decisions + 1}")
    if decisions >= len(turns):
        return malformed(f"there are {decisions} decisions for {len(turns) - 1} rounds")
    return None
