import json

import pytest

from scenarios.authoring import fairness
from scenarios.authoring.tester import TaskTester
from scenarios.files import Files
from scenarios.native import load_native

VERIFIER = """\
RULES = {"limit": "CON", "even": "CON"}

def verify(case, plan, terms):
    if plan > terms.get("limit", 99):
        yield "limit", "too many"
    if plan % 2:
        yield "even", "odd"

def objective(case, plan, terms):
    return plan + float((case.parents[1] / "truth" / case.name).read_text())
"""
FACT = '[[facts]]\nid = "limit"\ntext = "At most 10."\nrules = ["limit"]\n'


def task(tmp_path, cue="", witness=None):
    files = {
        "task.toml": 'direction = "maximize"\nverifier = "v.py"\ncommon = ["log.txt"]\n'
        "terms = { limit = 10 }\nreferences = { a = 11 }",
        "brief.md": "Make as many\nas you can.",
        "facts.toml": FACT + cue,
        "v.py": VERIFIER,
        "cases/a.txt": "",
        "cases/log.txt": "made: 10, 10, 10",
        "truth/a.txt": "1",
        "reference/a.json": "10",
    } | ({"witnesses/limit.json": json.dumps(witness)} if witness else {})
    return load_native(Files(tmp_path, {path: text.encode() for path, text in files.items()}), "small")


def test_common_files_are_seen_and_the_truth_is_not(tmp_path):
    assert (task(tmp_path).cases, sorted(task(tmp_path).inputs)) == (("a",), ["a.txt", "log.txt"])


@pytest.mark.parametrize(
    ("file", "shows", "ok"),
    [("log.txt", "10, 10", True), ("brief.md", "many as", True), ("log.txt", "11", False), ("a.txt", "1", False)],
)
def test_a_cue_must_stand_in_what_is_visible(tmp_path, file, shows, ok):
    assert fairness.cues(task(tmp_path, f'cue = {{ file = "{file}", shows = "{shows}", why = "" }}')).ok is ok


@pytest.mark.parametrize(
    ("plan", "ok", "said"),
    [(12, True, "seems 18.18% better, breaks limit"), (8, False, "no better"), (13, False, "fails even without")],
)
async def test_a_witness_is_a_better_plan_that_breaks_only_its_rule(tmp_path, plan, ok, said):
    witnessed = task(tmp_path, witness={"case": "a", "plan": plan, "without": ["limit"]})
    found = await fairness.witnesses(await TaskTester.local(print), witnessed)
    assert found.ok is ok and said in found.detail
