"""The example in docs/episodes.md as a task. A loaf costs 1 to bake, and each loaf short costs 5.

Filling up to 6 each day costs 6 + 4 + 6 + 5 * 1 = 21 in the north (demand 4, 7, 5; stock 0), and 4 + 3 + 3 = 10 in the
south (demand 3, 3, 6; stock 2). Baking 6 each day costs 18 in both.
"""

import json
import re

from tests.support import ROOT, write_task

EPISODE = re.search(r"```python\n(.*?)```", (ROOT / "docs/episodes.md").read_text(), re.DOTALL)[1]
MANIFEST = (
    'direction = "minimize"\nverifier = "verifier.py"\n{}\n[terms]\noven = 8\n[references]\nnorth = 21\nsouth = 10\n'
)
FACTS = '[[facts]]\nid = "oven"\ntext = "The oven bakes 8 loaves a day."\nrules = ["oven"]\n'
FILES = {
    "brief.md": "How much should we bake?\n",
    "facts.toml": FACTS,
    "verifier.py": EPISODE,
    "cases/mon.json": None,
    "cases/tue.json": None,
    "cases/north.json": '{"stock": 0}',
    "cases/south.json": '{"stock": 2}',
    "future/north.json": "[4, 7, 5]",
    "future/south.json": "[3, 3, 6]",
}
FILL_UP = "def decide(state):\n    return {'bake': 6 - state['stock']}\n"

# An agent that fills up, reading each round's state from the file.
PLAYER = """python - <<'END'
import json, subprocess
while (state := json.load(open("/input/state.json")))["phase"] == "decision":
    json.dump({case: {"bake": 6 - own["stock"]} for case, own in state["cases"].items()}, open("plan.json", "w"))
    subprocess.run(["commit_period", "plan.json"], check=True)
END"""


def rolling(folder, changes={}):
    return write_task(folder / "bakery", FILES | {"task.toml": MANIFEST.format('type = "rolling"')} | changes)


def asof(folder, changes={}, seconds=60):
    own = {
        "task.toml": MANIFEST.format(f'type = "asof"\ndecision_seconds = {seconds}'),
        "development/north.json": "[6, 6, 6]",
        "development/south.json": "[1, 1]",
    }
    return rolling(folder, own | changes)


def commit(north, south=None):
    plan = {"north": {"bake": north}, "south": {"bake": north if south is None else south}}
    return f"echo '{json.dumps(plan)}' > plan.json; commit_period plan.json\n"


def delivered(source):
    return json.dumps({"solver_source": source}).encode()
