"""What the judge says of a submission."""

from statistics import mean
from typing import Literal

from msgspec import Struct

Category = Literal["UND", "DATA", "DEC", "CON", "DYN", "UNC", "OBJ", "IMP"]
"""The paper's eight kinds of error."""


class Violation(Struct, frozen=True):
    rule: str | None  # None where the verifier's message names no rule.
    message: str
    category: Category | None = None


class CaseVerdict(Struct, frozen=True):
    case: str
    outcome: Literal["feasible", "infeasible", "not_submitted"]
    objective: float | None = None
    violations: tuple[Violation, ...] = ()


class Verdict(Struct, frozen=True):
    cases: tuple[CaseVerdict, ...]
    verifier: str  # The digest of the code and data that judged.
    caveats: tuple[str, ...] = ()  # Why this verdict may not compare with others.

    @property
    def outcome(self) -> Literal["feasible", "infeasible", "not_submitted"]:
        outcomes = {case.outcome for case in self.cases}
        if "not_submitted" in outcomes:
            return "not_submitted"
        return "infeasible" if "infeasible" in outcomes else "feasible"

    @property
    def objective(self) -> float | None:
        """J, the mean over the cases. Only a feasible submission has one."""
        if self.outcome != "feasible":
            return None
        return mean(case.objective for case in self.cases if case.objective is not None)
