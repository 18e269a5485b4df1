"""What the jailed programs say of a plan, and who is to blame when task code raises."""

import json
import math

TYPE_CHECKING = False  # Importing `typing` would double a judging's start-up time.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Finding = dict[str, Any]
    Check = Callable[[str, str, bytes], Finding]  # Takes a case's name, its path and the plan.

MAX_PER_RULE = 20


class BrokenContract(Exception):
    pass


class Violations:
    def __init__(self, rules: "Mapping[str, str | None]") -> None:
        self._rules = {"format": "IMP", **rules}
        self._messages: dict[str, list[str]] = {}

    def add(self, rule: str, message: object) -> None:
        if rule not in self._rules:
            raise BrokenContract(f"rule {rule!r} is not in RULES")
        if len(messages := self._messages.setdefault(rule, [])) < MAX_PER_RULE:
            messages.append(text(message))

    def listed(self) -> "list[dict[str, str | None]]":
        pairs = ((rule, message) for rule, messages in self._messages.items() for message in messages)
        return [{"rule": rule, "message": message, "category": self._rules[rule]} for rule, message in pairs]


def blame(error: BaseException, plan: bytes, terms: "Any") -> "Finding":
    """What it means that task code raised on a plan. No plan can be the cause of a missing module or global name."""
    from .slips import is_slip

    unset = isinstance(error, UnboundLocalError)  # A `NameError` too, but an empty list is enough to cause it.
    if (isinstance(error, ImportError | NameError | BrokenContract) and not unset) or is_slip(error, plan, terms):
        return {"fault": f"the verifier is broken: {describe(error)}"}
    if type(error).__name__ == "ModelReviewUnavailable":
        return {"fault": f"the source review did not take place: {describe(error)}"}
    return crash(f"raise {describe(error)}")


def crash(how: str) -> "Finding":
    return {**malformed(f"the plan made the verifier {how}"), "crashed": True}


def parse(plan: bytes) -> "Any":
    return json.loads(plan, parse_float=_number, parse_constant=_number)


class NotFinite:
    """Stands for NaN or infinity, which would slip through a verifier's comparisons. It raises when it is used."""

    def _refuse(self, *_: object) -> "Any":
        raise ValueError("the plan has a number that is not finite")

    __bool__ = __eq__ = __float__ = __hash__ = __int__ = __str__ = _refuse


def _number(written: str) -> "float | NotFinite":
    return number if math.isfinite(number := float(written)) else NotFinite()


def finite(value: "Any") -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f"{value} is not a finite number")
    return number


def plain(value: "Any") -> "Any":
    """For `json.dumps`, which does not know NumPy's numbers and arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
    return value.tolist()


def malformed(message: str) -> "Finding":
    return {"violations": [{"rule": "format", "message": message, "category": "IMP"}]}


def describe(error: BaseException) -> str:
    return text(f"{type(error).__name__}: {error}")


def text(value: object, most: int = 1000) -> str:
    return str(value)[:most].encode(errors="replace").decode()


DEATH = crash("die") | {"died": True}
