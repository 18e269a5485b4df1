"""Judges submitted bytes, far from the sandbox that made them."""

import os
import re
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

import trio
from msgspec import Struct

from sandboxes.spec import MIB, Jail, Spec
from verifiers.verdict import CaseVerdict, Verdict, Violation
from verifiers.verifier import Verifier
from verifiers.worker import TaskFault, Worker, open_worker

MAX_PLAN = 32 * MIB
START_SECONDS = 120


class _Finding(Struct):
    objective: float | None = None
    violations: tuple[Violation, ...] = ()
    message: str | None = None
    fault: str | None = None
    timed_out: bool = False


class Judge:
    def __init__(self, jail: Jail, spec: Spec, seconds: float) -> None:
        self._jail = jail
        self._spec = spec
        self._seconds = seconds
        self._slots = trio.CapacityLimiter(2 * len(os.sched_getaffinity(0)))
        self._one_alone = trio.Lock()

    async def judge(self, verifier: Verifier, plans: Mapping[str, bytes], oversized: Collection[str] = ()) -> Verdict:
        """Raises `TaskFault` where the verifier, and not the plans, is to blame."""
        async with self._slots:
            findings = await self._examine(verifier, plans)
        for case, finding in findings.items():
            if finding.timed_out:
                findings[case] = await self._examine_alone(verifier, case, plans[case])
        for case in oversized:
            findings[case] = _malformed(f"the plan is larger than {MAX_PLAN // MIB} MiB")
        return Verdict(tuple(_conclude(verifier, case, findings.get(case)) for case in verifier.cases), verifier.digest)

    async def _examine(self, verifier: Verifier, plans: Mapping[str, bytes]) -> dict[str, _Finding]:
        if not plans:
            return {}
        with trio.move_on_after(START_SECONDS + len(plans) * self._seconds):
            async with open_worker(self._jail, self._spec, "judging", verifier.files) as worker:
                return {case: await self._ask(worker, verifier, case, plan) for case, plan in plans.items()}
        raise TaskFault("the judge stopped answering")

    async def _ask(self, worker: Worker, verifier: Verifier, case: str, plan: bytes) -> _Finding:
        how = {"protocol": verifier.protocol, "entry": verifier.entry, "terms": verifier.terms}
        what = {"case": case, "path": verifier.cases[case], "plan": plan}
        finding = await worker.call("judge", _Finding, **how, **what, seconds=self._seconds)
        if finding.fault:
            raise TaskFault(finding.fault)
        return finding

    async def _examine_alone(self, verifier: Verifier, case: str, plan: bytes) -> _Finding:
        """A second timeout is the plan's fault only if the same case's reference is judged in time."""
        async with self._all_slots():
            finding = (await self._examine(verifier, {case: plan}))[case]
            if not finding.timed_out:
                return finding
            slow = f"judging case {case} twice took more than {self._seconds:g} s"
            if (reference := verifier.reference_plans.get(case)) is None:
                raise TaskFault(f"{slow}, and the task has no reference plan to show that this is the plan's doing")
            if (await self._examine(verifier, {case: reference}))[case].timed_out:
                raise TaskFault(f"{slow}, as did judging its reference")
            return _malformed(slow)

    @asynccontextmanager
    async def _all_slots(self) -> AsyncIterator[None]:
        async with self._one_alone, AsyncExitStack() as held:
            for slot in range(int(self._slots.total_tokens)):
                await self._slots.acquire_on_behalf_of(slot)
                held.callback(self._slots.release_on_behalf_of, slot)
            yield


def _malformed(message: str) -> _Finding:
    return _Finding(violations=(Violation("format", message, "IMP"),))


def _conclude(verifier: Verifier, case: str, finding: _Finding | None) -> CaseVerdict:
    if finding is None:
        return CaseVerdict(case, "not_submitted")
    if finding.objective is not None:
        return CaseVerdict(case, "feasible", finding.objective)
    violations = finding.violations or tuple(_tagged(finding.message or "", verifier.anchors))
    return CaseVerdict(case, "infeasible", violations=violations)


def _tagged(message: str, anchors: Collection[str]) -> Iterator[Violation]:
    """Split a public verifier's message where a bracketed tag opens a clause. Only the ledger's tags are rule ids."""
    for clause in re.split(r"[;|\n]\s*(?=\[[^\[\]\s]+\])", message):
        rules = dict.fromkeys(tag for tag in re.findall(r"\[([^\[\]]+)\]", clause) if tag in anchors)
        for rule in rules or [None]:
            yield Violation(rule, clause.strip()[:1000])
