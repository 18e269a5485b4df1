"""What the client says in place of a fact. These lines are fixed, so they give nothing away."""

from orsim.controller import Decision
from orsim.grounding import VERSION
from orsim.ledger import Ledger
from orsim.words import is_chinese

LINES = {
    "dataset": "That is in the input data, so please look there.",
    "external_system": "Another system holds that, and I cannot see it.",
    "or_expert": "How to model and solve it is your call as the consultant.",
    "cap": "There is more to say than I can cover at once, so please ask again.",
    "budget": "I have no time for more questions.",
    "unknown": "Nothing comes to mind as you have put it, though I may not have understood. Try me in other words.",
    "too_general": "That is too general for me to answer. Please ask about one particular thing in our business.",
}
CHINESE_LINES = {
    "dataset": "这在输入数据里有。请查看数据。",
    "external_system": "这些信息在另一个系统里。我看不到。",
    "or_expert": "怎样建模和求解由你这位顾问来决定。",
    "cap": "我一次说不完。请再问一次。",
    "budget": "我没有时间再回答问题了。",
    "unknown": "照这个问法我想不起什么。也可能是我没听明白。请换个说法再问。",
    "too_general": "这个问题太笼统了。请具体问我们业务中的某一件事。",
}
_LINES_V1 = LINES | {
    "unknown": "I have nothing to add on that. If you mean a particular point, please ask about it directly."
}


def refusals(ledger: Ledger, decision: Decision, too_general: bool = False, check: int = VERSION) -> list[str]:
    """One line for each reason that a fact was held back, or a line to say that nothing matched."""
    reasons: list[str] = [held.reason for held in decision.withheld if held.reason != "unknown_fact"]
    if not reasons and not decision.disclosed:
        reasons = ["too_general" if too_general else "unknown"]
    if not reasons:
        return []
    lines = _LINES_V1 if check == 1 else CHINESE_LINES if is_chinese(ledger.wording) else LINES
    return list(dict.fromkeys(own if (own := ledger.refusals.get(one, "")).strip() else lines[one] for one in reasons))
