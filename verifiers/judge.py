"""Judges submitted bytes, far from the sandbox that made them."""

import os
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

import trio

from sandboxes.spec import MIB, Jail, Spec
from verifiers.adapter import adapter_for
from verifiers.episodes import Episodes
from verifiers.examiner import Examiner, Reviewer
from verifiers.finding import DIED, MAX_PLAN, Finding, conclude, malformed
from verifiers.pool import Pool
from verifiers.verdict import Verdict
from verifiers.verifier import Verifier
from verifiers.worker import TaskFault


class Judge:
    def __init__(self, jail: Jail, spec: Spec, seconds: float) -> None:
        self.episodes = Episodes(jail, spec, seconds)
        self.pool = Pool(jail, spec)
        self._seconds = seconds
        self._slots = trio.CapacityLimiter(2 * len(os.sched_getaffinity(0)))
        self._one_alone = trio.Lock()

    async def judge(
        self,
        verifier: Verifier,
        plans: Mapping[str, bytes],
        oversized: Collection[str] = (),
        reviewer: Reviewer | None = None,
    ) -> Verdict:
        """For any type of task. Raises `TaskFault` where the verifier, and not the plans, is to blame."""
        examiner = adapter_for(verifier).examiner(self.pool, self.episodes, self._seconds, verifier, reviewer)
        async with self._slots:
            findings = await examiner.examine(plans)
        for case, finding in findings.items():
            if finding.timed_out or finding.violations == DIED:  # A crowded host is enough to cause either.
                findings[case] = await self._examine_alone(examiner, case, plans[case], verifier.reference_plans)
        crashed = [case for case, finding in findings.items() if finding.crashed]
        if controls := {case: plan for case, plan in verifier.reference_plans.items() if case in crashed}:
            await self._try_references(examiner, controls)
        for case in oversized:
            findings[case] = malformed(f"the plan is larger than {MAX_PLAN // MIB} MiB")
        cases = tuple(conclude(case, findings.get(case)) for case in verifier.cases)
        return Verdict(cases, verifier.digest, examiner.caveats)

    async def _try_references(self, examiner: Examiner, references: Mapping[str, bytes]) -> None:
        """A slip in a verifier must not score every plan zero."""
        async with self._slots:
            controls = await examiner.examine(references)
        for case, control in controls.items():
            if control.crashed:
                raise TaskFault(f"the verifier fails on case {case}'s own reference: {control.violations[0].message}")

    async def _examine_alone(
        self, examiner: Examiner, case: str, plan: bytes, references: Mapping[str, bytes]
    ) -> Finding:
        """A verifier's second timeout is the plan's fault only if the same case's reference is judged in time."""
        async with self._all_slots():
            finding = (await examiner.examine({case: plan}))[case]
            if not finding.timed_out or finding.violations:
                return finding
            slow = f"judging case {case} twice took more than {self._seconds:g} s"
            if case not in references:
                raise TaskFault(f"{slow}, and the task has no reference plan to show that this is the plan's doing")
            if (await examiner.examine({case: references[case]}))[case].timed_out:
                raise TaskFault(f"{slow}, as did judging its reference")
            return malformed(slow)

    @asynccontextmanager
    async def _all_slots(self) -> AsyncIterator[None]:
        async with self._one_alone, AsyncExitStack() as held:
            for slot in range(int(self._slots.total_tokens)):
                await self._slots.acquire_on_behalf_of(slot)
                held.callback(self._slots.release_on_behalf_of, slot)
            yield
