import json

from orsim import selector
from orsim.controller import Policy
from orsim.ledger import Amendment, Fact, Ledger

PAPER, RELEASED = Policy("paper", 200), Policy("released", 200)
BRIEF = "We are a bakery in Ghent with one oven. Tell us which trays go in together."
BAKERY = Ledger(
    (
        Fact("scope", "Every tray is baked exactly once.", "What has to be planned", in_brief=True, rules=("H1",)),
        Fact("fill", "A bake may cover at most 85% of `deck_area`.", "How full the oven may be", rules=("H2",)),
        Fact("nuts", "Almond trays never share a bake with plain bread.", "Which trays may go together", rules=("H3",)),
        Fact("cool", "The oven cools for 17 minutes between bakes.", "Pause between bakes", rules=("H4",)),
        Fact("shift", "The baker goes home after 9 hours.", "Length of the working day", rules=("H5",)),
        Fact(
            "cost", "Each bake costs 1,240 in gas. We want the lowest total.", "What a plan costs", objective=("gas",)
        ),
        Fact("file", "Deliver JSON with the key `bakes`.", "Format of the delivered file"),
        Fact("sizes", "There are 613 trays.", "Values held in the data files", owner="dataset"),
        Fact("tariff", "Next year gas will be 777 a unit.", "Future energy tariffs", owner="external_system"),
        Fact("method", "This is bin packing with conflicts.", "Which model or algorithm to use", owner="or_expert"),
    ),
    amendments=(Amendment("cool", "The oven now cools for 26 minutes between bakes."),),
    persona="The head baker, who is short of sleep.",
)
TEXT = {fact.id: fact.text for fact in BAKERY.facts}


def chosen(*names):
    return json.dumps({"fact_ids": names})


class Mock:
    """A client model. Each step gives its replies in turn, and then its last one again."""

    def __init__(self, selects, says=("",)):
        self.selects, self.says = list(selects), list(says)
        self.selector_saw, self.renderer_saw = [], []

    async def __call__(self, system, user):
        selecting = system == selector.PROMPT
        replies, saw = (self.selects, self.selector_saw) if selecting else (self.says, self.renderer_saw)
        saw.append((system, user))
        return replies.pop(0) if len(replies) > 1 else replies[0]
