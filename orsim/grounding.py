"""A reply holds each authorised fact word for word, and nothing else but stock phrases. So it cannot invent a rule."""

import re
from collections.abc import Sequence

from orsim.ledger import Fact

VERSION = 2

# None of them says what is allowed or what it costs, as a bare "yes" or "no" would.
PHRASES = (
    "Good question.",
    "Let me see.",
    "Here is how it works.",
    "As I said before:",
    "On your other point:",
    "Also:",
    "Please go by this, and not by what you assumed:",
    "I have nothing on the rest of your question as you have put it.",
    "I hope that helps.",
    "问得好。",
    "情况是这样的。",
    "我之前说过。",
    "另外还有一点。",
    "请以下面的说法为准。",
    "其余部分我暂时答不上来。",
)


def verbatim(facts: Sequence[Fact]) -> str:
    return "\n".join(fact.text for fact in facts)


def flaws(reply: str, facts: Sequence[Fact]) -> list[str]:
    """Why `reply` may not stand for these facts. Only line breaks and spacing are free."""
    if reply == verbatim(facts):
        return []
    rest, unsaid = _spaced(reply), sorted(facts, key=lambda fact: -len(fact.text))
    while rest:
        if fact := next((fact for fact in unsaid if rest.startswith(_spaced(fact.text))), None):
            unsaid.remove(fact)
        said = _spaced(fact.text) if fact else next(filter(rest.startswith, PHRASES), "")
        after = rest.removeprefix(said)
        if not said or re.fullmatch(r"[!-~]{2}", said[-1] + after[:1]):  # Two texts run together could make a figure.
            return [f"departs from the facts' own words at {rest[:60]!r}"]
        rest = after.lstrip()
    return [f"leaves out {fact.id}" for fact in unsaid]


def _spaced(text: str) -> str:
    return " ".join(text.split())
