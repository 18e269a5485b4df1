import pytest
from msgspec import structs

from orsim.ledger import Ledger
from scenarios.authoring.examples_check import examples_check
from scenarios.load import load_task
from tests.orsim.ledgers import BAKERY

COOL = "How long does the oven cool?", "Is there a wait between two bakes?"


@pytest.mark.parametrize(
    ("examples", "ok", "detail"),
    [
        ({}, None, "no fact has example"),
        ({"cool": COOL}, True, "2 of 2 draw their fact"),
        ({"file": COOL[:1]}, False, "file: 'How long does the oven cool?' draws cool"),
        ({"cool": (*COOL, "Any other rules?")}, False, "'Any other rules?' is too general"),
    ],
)
async def test_each_example_is_asked_as_if_the_ledger_lacked_it(task, examples, ok, detail):
    ledger = Ledger(tuple(structs.replace(fact, questions=examples.get(fact.id, ())) for fact in BAKERY.facts))
    [result] = [one async for one in examples_check(structs.replace(load_task(str(task), "demo"), ledger=ledger))]
    assert result.ok is ok and detail in result.detail
