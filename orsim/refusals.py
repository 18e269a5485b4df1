"""What the client says in place of a fact. These lines are fixed, so they give nothing away."""

from orsim.controller import Decision
from orsim.ledger import Ledger

LINES = {
    "dataset": "That is in the input data, so please look there.",
    "external_system": "Another system holds that, and I cannot see it.",
    "or_expert": "How to model and solve it is your call as the consultant.",
    "cap": "There is more to say than I can cover at once, so please ask again.",
    "budget": "I have no time for more questions.",
    "unknown": "I have nothing to add on that. If you mean a particular point, please ask about it directly.",
}


def refusals(ledger: Ledger, decision: Decision) -> list[str]:
    """One line for each reason that a fact was held back, or a line to say that nothing matched."""
    reasons = [held.reason for held in decision.withheld if held.reason != "unknown_fact"]
    lines = LINES | {reason: line for reason, line in ledger.refusals.items() if line.strip()}
    if not reasons and not decision.disclosed:
        return [lines["unknown"]]
    return list(dict.fromkeys(lines[reason] for reason in reasons))


def without_refusals(reply: str, ledger: Ledger, decision: Decision) -> str:
    """The part of a reply that words the disclosed facts."""
    lines = "\n".join(refusals(ledger, decision))
    return "" if reply == lines else reply.removesuffix(f"\n{lines}") if lines else reply
