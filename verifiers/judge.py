"""Judges submitted bytes, far from the sandbox that made them."""

import os
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from copy import copy

import trio

from sandboxes.spec import MIB, Jail, Spec
from verifiers.adapter import adapter_for
from verifiers.episodes import Episodes
from verifiers.examiner import Examiner, Reviewer
from verifiers.finding import MAX_PLAN, conclude, malformed
from verifiers.pool import Pool
from verifiers.verdict import Verdict
from verifiers.verifier import Verifier
from verifiers.worker import TaskFault

LAST_RESORT = 3  # Times the usual limit.
UNCOMPARED = "a plan was too slow to judge, and counts as infeasible, though no sound plan was at hand to compare."


class Judge:
    def __init__(self, jail: Jail, spec: Spec, seconds: float) -> None:
        self.episodes = Episodes(jail, spec, seconds)
        self.pool = Pool(jail, spec)
        self._seconds = seconds
        self._slots = trio.CapacityLimiter(2 * len(os.sched_getaffinity(0)))
        self._one_alone = trio.Lock()
        self._passed: dict[tuple[str, str], bytes] = {}  # A feasible plan, by verifier and case.

    def running_programs(self, spec: Spec, cores: Sequence[int]) -> "Judge":
        """The same judge, whose as-of programs have these tools and these cores."""
        other = copy(self)
        other.episodes = self.episodes.running_programs(spec, cores)
        return other

    async def judge(
        self,
        verifier: Verifier,
        plans: Mapping[str, bytes],
        oversized: Collection[str] = (),
        reviewer: Reviewer | None = None,
        last_resort: bool = False,
    ) -> Verdict:
        """For any type of task. Raises `TaskFault` where the verifier, and not the plans, may be to blame.

        The `last_resort` is for plans whose judging failed before. It gives a slow verifier longer, and then decides.
        """
        seconds = self._seconds * (LAST_RESORT if last_resort else 1)
        episodes = self.episodes.allowing(seconds)
        examiner = adapter_for(verifier).examiner(self.pool, episodes, seconds, verifier, reviewer)
        caveats = examiner.caveats
        async with self._slots:
            findings = await examiner.examine(plans)
        for case, finding in findings.items():
            if finding.timed_out or finding.died:  # A crowded host is enough to cause either.
                async with self._all_slots():
                    findings[case] = finding = (await examiner.examine({case: plans[case]}))[case]
                    if finding.timed_out and not finding.violations:
                        slow = f"judging case {case} twice took more than {seconds:g} s"
                        control = verifier.reference_plans.get(case) or self._passed.get((verifier.digest, case))
                        await _blame_slow_plan(examiner, case, control or (b"{}" if last_resort else None), slow)
                        findings[case], caveats = malformed(slow), caveats if control else (*caveats, UNCOMPARED)
        crashed = [case for case, finding in findings.items() if finding.crashed]
        if controls := {case: plan for case, plan in verifier.reference_plans.items() if case in crashed}:
            await self._try_references(examiner, controls)
        for case in oversized:
            findings[case] = malformed(f"the plan is larger than {MAX_PLAN // MIB} MiB")
        cases = tuple(conclude(case, findings.get(case)) for case in verifier.cases)
        verdict = Verdict(cases, verifier.digest, tuple(dict.fromkeys(caveats)))
        if not verifier.reference_plans:
            self._passed |= {
                (verdict.verifier, one.case): plans[one.case] for one in cases if one.outcome == "feasible"
            }
        return verdict

    async def _try_references(self, examiner: Examiner, references: Mapping[str, bytes]) -> None:
        """A slip in a verifier must not score every plan zero."""
        async with self._slots:
            controls = await examiner.examine(references)
        for case, control in controls.items():
            if control.crashed:
                raise TaskFault(f"the verifier fails on case {case}'s own reference: {control.violations[0].message}")

    @asynccontextmanager
    async def _all_slots(self) -> AsyncIterator[None]:
        async with self._one_alone, AsyncExitStack() as held:
            for slot in range(int(self._slots.total_tokens)):
                await self._slots.acquire_on_behalf_of(slot)
                held.callback(self._slots.release_on_behalf_of, slot)
            yield


async def _blame_slow_plan(examiner: Examiner, case: str, control: bytes | None, slow: str) -> None:
    """A verifier's slowness is the plan's doing only if another plan for the same case is judged in time."""
    if control is None:
        raise TaskFault(f"{slow}, with no reference plan to compare; `arena resume` allows it longer, and then decides")
    if (await examiner.examine({case: control}))[case].timed_out:
        raise TaskFault(f"{slow}, as did judging another plan")
