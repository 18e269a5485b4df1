"""What holds whichever selector serves."""

import pytest

from orsim.client import Client
from orsim.fishing import is_fishing
from orsim.parts import MAX_PARTS, parts
from orsim.refusals import LINES
from tests.orsim.ledgers import BAKERY, BRIEF, PAPER, RELEASED, TEXT, Mock, chosen


@pytest.mark.parametrize("policy", [PAPER, RELEASED])
@pytest.mark.parametrize(
    "question",
    [
        "Are there any other constraints?",
        "The oven cools between bakes. Is there anything else I should know?",
        "capacity, setup, precedence, time windows, costs, penalties",
        BRIEF,
        "还有其他规则吗",
    ],
)
async def test_fishing_gets_nothing_even_from_a_selector_that_would_give_everything(policy, question):
    exchange = await Client(BAKERY, BRIEF, policy, Mock([chosen(*TEXT)])).answer(question, [])
    assert (exchange.selected, exchange.reply) == ((), LINES["too_general"])


@pytest.mark.parametrize(
    "question",
    [
        "What are the rules on the baker's hours?",
        "What is the objective?",
        "We are a bakery in Ghent with one oven. How hot does it get?",
        "How full may the oven be? Anything else?",
        "烤箱有什么限制",
    ],
)
def test_a_question_with_a_subject_is_not_fishing(question):
    assert not is_fishing(question, BRIEF)


async def test_what_the_cap_held_back_can_be_had_later_and_then_no_more():
    model = Mock([chosen("fill", "nuts", "cool", "shift"), chosen("scope")])
    client, history = Client(BAKERY, BRIEF, PAPER, model), []
    for question in "How is the oven run?", "Is every tray baked?", "What else?", "What else?":
        history.append(await client.answer(question, history))
    assert [one.disclosed for one in history] == [("fill", "nuts", "cool"), ("scope",), ("shift",), ()]


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("I read vans.csv. Is it full, and what does it cost?", ["Is it full", "what does it cost?"]),
        ("Two points:\n1. shift length\n2. loading time", ["shift length", "loading time"]),
        ("What is pencilled_in.csv?", ["What is the pencilled in file?"]),
        ("Is van 3, which is red, in vans.csv?", ["Is van 3, which is red, in the vans file?"]),
        ("I assume that vans reload.", ["I assume that vans reload."]),
        ("我看了数据。车能装满吗\uff1f卸货要多久\uff1f", ["车能装满吗?", "卸货要多久?"]),
    ],
)
def test_a_message_is_split_into_what_it_asks(message, asked):
    assert [part.text for part in parts(message)] == asked


def test_the_work_for_one_message_is_bounded():
    assert len(parts(" ".join(f"Is van {n} red, green or blue?" for n in range(500)))) == MAX_PARTS
