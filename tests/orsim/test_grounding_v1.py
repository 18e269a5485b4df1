import pytest

from orsim.grounding_v1 import flaws
from orsim.ledger import Fact, Ledger


def check(source, reply, question="How much?"):
    facts = [Fact(f"f{n}", text) for n, text in enumerate(source.split(" | "))]
    return flaws(reply, facts, Ledger(tuple(facts)), "We deliver in Ghent.", question)


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        (
            "A firing may cover at most 90% of `shelf_area`.",
            "Good question. Keep each one to 90 percent of shelf_area.",
        ),
        ("A van costs 1,200.50 a day.", "We pay 1200.5 per day for a van here in Ghent."),
        ("We have 14 vans.", "I'm afraid there are only fourteen vans."),
        ("Crates hold twenty-five kg.", "A crate holds 25kg."),
        ("A bin takes 120 litres.", "A bin takes one hundred and twenty litres."),
        ("The budget is 12 million.", "Our budget is 12,000,000."),
        ("The gate shuts at 08:00 and opens at 16:30.", "The gate is shut from 8 until 16:30."),
        ("Copper stains white, so the two never share a firing.", "Never fire copper with white: it stains."),
        ("Each van makes 1 trip.", "It's one trip per van."),
        ("Keep it at -18 degrees, for 3-5 days.", "It stays at minus 18 degrees for between 3 and 5 days."),
        ("The plant shuts on Sundays.", "Sunday is when the plant is shut."),
        ("Vans carry 50 kg. | Shifts last 8 hours.", "1. Vans carry 50 kg.\n2. Shifts last 8 hours."),
        ("Machine M3 rests, and we check it.", "We double-check M3 while it rests."),
    ],
)
def test_ordinary_paraphrase_passes(source, reply):
    assert check(source, reply) == []


@pytest.mark.parametrize(
    ("source", "reply", "found"),
    [
        ("Load at most 90%.", "Load at most 95%.", ["adds 95", "drops 90"]),
        ("Load at most 90%.", "Load at most 90%, or ninety-five at a push.", ["adds 95"]),
        ("Load at most 90%.", "Load at most 90%, or \uff19\uff15 at a push.", ["adds 95"]),
        ("Load at most 90%.", "Load at most 90%, and half on a slope.", ["adds 0.5"]),
        ("Load at most 90%.", "Load at most 90%.\n7. is the other limit", ["adds 7"]),
        ("Load at most 90%.", "Load most of it.", ["drops 90"]),
        ("It saves a third.", "It saves a quarter.", ["adds 0.25", "drops 0.333"]),
        ("The cost is 1.5.", "The cost is 15.", ["adds 15", "drops 1.5"]),
        ("The cost is 5.", "The cost is 5k.", ["adds 5000", "drops 5"]),
        ("Keep it at -18.", "Keep it at 18.", ["adds 18", "drops -18"]),
        ("It shuts at 16:30.", "It shuts at 16:00.", ["adds 16", "drops 16:30"]),
        ("Use the key `firings`.", "Use the key `loads`.", ["adds loads", "drops firings"]),
        ("Machine M3 is down.", "Machine M4 is down.", ["adds M4", "drops M3"]),
        ("The site stays open.", "The site stays open, as does Leeds.", ["adds Leeds"]),
        ("Vans carry 50 kg. | Bleach never travels with food.", "Vans carry 50 kg.", ["leaves out f1"]),
    ],
)
def test_a_changed_figure_is_caught(source, reply, found):
    assert check(source, reply) == found


def test_a_figure_from_the_question_cannot_be_confirmed():
    assert check("Load at most 90%.", "Load at most 90%. And yes, 12 vans.", "Are there 12 vans?") == ["adds 12"]
