"""Whatever a selector proposes, and whatever a renderer writes, the boundary holds."""

import random
import re
from collections import Counter
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from orsim.audit import reply_flaws
from orsim.client import Client
from orsim.controller import Policy, decide
from orsim.exchange import Exchange
from orsim.grounding import VERSION, flaws, verbatim
from orsim.ledger import Fact, Ledger, Owner
from orsim.refusals import refusals
from tests.orsim.ledgers import Mock, chosen


def random_ledger(rng):
    """Each fact has a figure of its own, by which it is known in a reply."""
    owners = ["client"] * 4 + list(get_args(Owner))
    return Ledger(
        tuple(
            Fact(f"f{n}", f"The limit is {1000 + n}.", owner=rng.choice(owners), in_brief=rng.random() < 0.2)
            for n in range(rng.randint(0, 15))
        )
    )


def random_proposal(rng, ledger):
    ids = [fact.id for fact in ledger.facts]
    pool = [*ids, "", "*", "F1", "f1 ", "f99", '"]']
    return rng.choice([ids, ids[::-1] * 2, rng.choices(pool, k=rng.randint(0, 25)), rng.choices(pool, k=2)])


async def test_ten_thousand_arbitrary_selections_disclose_nothing_unowned_and_nothing_past_the_cap():
    rng, reasons = random.Random(1), Counter()
    for _ in range(2000):
        ledger, policy = random_ledger(rng), Policy(rng.choice(["paper", "paper", "released"]), rng.randint(3, 6))
        history, heard = [], set()
        for asked in range(5):
            proposal = random_proposal(rng, ledger)
            blurted = verbatim([fact for fact in ledger.facts if rng.random() < 0.7])
            exchange = await Client(ledger, "", policy, Mock([chosen(*proposal)], [blurted])).answer("Well?", history)
            said = ledger.named(f"f{int(figure) - 1000}" for figure in re.findall(r"\d+", exchange.reply))
            assert {fact.id for fact in said} == set(exchange.disclosed) <= set(proposal)
            assert all(fact.owner == "client" for fact in said)
            new = {fact.id for fact in said if not fact.in_brief} - heard
            wanted = {fact.id for fact in ledger.facts if fact.hidden and fact.id in proposal} - heard
            allowed = 0 if asked >= policy.max_questions else 3 if policy.name == "paper" else len(wanted)
            assert len(new) == min(allowed, len(wanted))
            heard |= new
            history.append(exchange)
            reasons.update(held.reason for held in exchange.withheld)
    assert len(reasons) == 6


TEXTS = st.text(st.sampled_from("ab1 2.,-:`_\n") | st.characters(codec="utf-8"), min_size=1).filter(str.strip)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(TEXTS, st.sampled_from(get_args(Owner))), max_size=6), TEXTS, TEXTS)
def test_any_text_can_be_checked_and_a_verbatim_reply_is_never_faulted(entries, refusal, draft):
    facts = tuple(Fact(str(n), text, owner=owner) for n, (text, owner) in enumerate(entries))
    ledger = Ledger(facts, refusals={"dataset": refusal, "unknown": refusal})
    decision = decide(Policy("paper", 1), ledger, (), 0, [fact.id for fact in facts])
    allowed = ledger.named(decision.disclosed)
    for check in 1, VERSION:
        reply = "\n".join([*(fact.text for fact in allowed), *refusals(ledger, decision, check=check)])
        assert reply_flaws(Exchange("", (), (), (), reply, check=check), decision, ledger, "") == []
        assert reply_flaws(Exchange("", (), (), (), f"987654321 it is. {draft}", check=check), decision, ledger, "")
    assert flaws(f"{verbatim(allowed)} {draft}", allowed)
