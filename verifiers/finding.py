"""What task code reports of one case, and the verdict that follows from it."""

from msgspec import Struct

from sandboxes.spec import MIB
from verifiers.verdict import CaseVerdict, Violation

MAX_PLAN = 32 * MIB


class Finding(Struct):
    objective: float | None = None
    violations: tuple[Violation, ...] = ()
    message: str | None = None  # A public verifier's reason for a failure.
    fault: str | None = None
    crashed: bool = False  # The task's code raised or died, which is put down to the plan.
    died: bool = False
    timed_out: bool = False  # With violations, the agent's program was late or died. Without, the task's code was late.
    question: tuple[str, str] | None = None  # No finding yet: the task's code asks this of the reviewer.


def malformed(message: str) -> Finding:
    return Finding(violations=(Violation("format", message, "IMP"),))


def conclude(case: str, finding: Finding | None) -> CaseVerdict:
    if finding is None:
        return CaseVerdict(case, "not_submitted")
    if finding.objective is not None and not finding.violations:
        return CaseVerdict(case, "feasible", finding.objective)
    return CaseVerdict(case, "infeasible", violations=finding.violations)
