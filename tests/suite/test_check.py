import pytest

from scenarios.bench import Bench
from scenarios.check import soundness
from scenarios.files import Files
from scenarios.native import load_native
from scenarios.new import starter
from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft


def failed(document):
    return {one["check"] for task in document["tasks"] for one in task["checks"] if one["ok"] is False}


def test_a_new_task_passes_and_is_never_overwritten(arena):
    arena("task", "new", "my bakery")
    [checked] = arena.json("task", "check", "my bakery")["tasks"]
    assert [one["ok"] for one in checked["checks"]] == [True] * 5
    assert "The oven holds 6 trays." in arena("task", "show", "my bakery").stdout
    assert "already exists" in arena("task", "new", "my bakery", status=2).stderr


@pytest.mark.parametrize(
    ("path", "old", "new", "checks"),
    [
        ("task.toml", "monday = 56", "monday = 42", {"reference"}),
        ("task.toml", "oven_trays = 6", "oven_trays = 5", {"reference"}),
        ("verifier.py", "return float(", "return __import__('random').random() / 1e7 + float(", {"repeatable"}),
        ("verifier.py", 'yield "coverage", "every order must be baked exactly once"', "pass", {"bad plans"}),
        ("facts.toml", 'rules = ["nuts"]', "", {"rules"}),
        ("facts.toml", 'rules = ["nuts"]', 'rules = ["nuts"]\nowner = "or_expert"', {"rules"}),
        ("facts.toml", 'rules = ["nuts"]', 'rules = ["nuts", "nust"]', {"rules"}),
        ("brief.md", "one oven", "one oven of 6 trays", {"brief"}),
        ("brief.md", "Some of", "An order with nuts never shares a bake with one without. Some of", {"brief"}),
    ],
)
async def test_each_flaw_fails_its_own_check(tmp_path, path, old, new, checks):
    files = starter() | {path: starter()[path].replace(old.encode(), new.encode())}
    task = load_native(Files(tmp_path, files), "flawed")
    found = soundness(await Bench.local(print), task, task.verifier.reference_plans)
    assert {one.check async for one in found if not one.ok} == checks


def test_a_verifier_that_does_not_load_fails_the_check(arena, task):
    (task / "verifier.py").write_text("import nothing_of_the_kind")
    assert failed(arena.json("task", "check", task, status=1)) == {"runs"}


def test_a_generated_task_whose_facts_do_not_matter_fails(arena):
    arena("task", "generate", "grocery-store-runs", "--seed", 5, "--size", "demo", "--out", "private")
    folder = arena.folder / "private" / "grocery-store-runs"
    [recipe] = recipes("grocery-store-runs")
    assert Files.read(folder, "cases").contents == draft(recipe, "demo", 5).data
    assert arena.json("task", "check", "private")["ok"]
    (folder / "brief.md").write_text((folder / "brief.md").read_text() + (folder / "facts.toml").read_text())
    assert failed(arena.json("task", "check", "private", status=1)) == {"brief", "interview", "asking matters"}


def test_list(arena):
    tasks = {task["name"]: task for task in arena.json("task", "list")["tasks"]}
    assert tasks["grocery-home-slots"].items() >= {"scenario": "grocery-delivery", "type": "static", "cases": 2}.items()
