"""What a check of a task finds."""

from msgspec import Struct


class CheckResult(Struct, frozen=True, omit_defaults=True):
    check: str
    ok: bool | None  # None where the check does not apply.
    detail: str
    objectives: dict[str, float] = {}  # The reference plans', by case.


def passes_unless(check: str, faults: list[str], otherwise: str) -> CheckResult:
    return CheckResult(check, not faults, "; ".join(faults) or otherwise)
