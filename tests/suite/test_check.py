import json
import shutil
import tomllib

import pytest

from scenarios.authoring.check import soundness
from scenarios.authoring.new import starter
from scenarios.authoring.private import PrivateSuite
from scenarios.authoring.tester import TaskTester
from scenarios.files import Files
from scenarios.native import load_native
from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft
from scenarios.task import TaskError
from tests.episodes import bakery
from tests.support import BEST, SHARED, TASK, needs_shared, write_task

ONE_BY_ONE = """\
import json, pathlib, sys
(out := pathlib.Path(sys.argv[1])).mkdir(exist_ok=True)
for case in [*pathlib.Path().glob("problem/input/testdata/0*.json"), *pathlib.Path("/input").rglob("0*.json")]:
    pieces = json.loads(case.read_text())["pieces"]
    (out / case.name).write_text(json.dumps({"firings": [[piece["id"]] for piece in pieces]}))
"""


def failed(document):
    return {one["check"] for task in document["tasks"] for one in task["checks"] if one["ok"] is False}


def test_a_new_task_passes_and_is_never_overwritten(arena):
    arena("task", "new", "my bakery")
    [checked] = arena.json("task", "check", "my bakery")["tasks"]
    assert [one["ok"] for one in checked["checks"]] == [True] * 5 + [None] * 2 + [True]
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
        ("verifier.py", 'yield "nuts"', 'yield "nut"', {"rules"}),
        ("verifier.py", '"nuts": "CON"', '"nuts": "allergy"', {"rules"}),
        ("brief.md", "one oven", "one oven of 6 trays", {"brief"}),
        ("brief.md", "Some of", "An order with nuts never shares a bake with one without. Some of", {"brief"}),
    ],
)
async def test_each_flaw_fails_its_own_check(tmp_path, path, old, new, checks):
    files = starter() | {path: starter()[path].replace(old.encode(), new.encode())}
    task = load_native(Files(tmp_path, files), "flawed")
    found = soundness(await TaskTester.local(print), task)
    assert {one.check async for one in found if one.ok is False} == checks


def test_an_episode_that_reports_an_undeclared_rule_fails(arena):
    folder = bakery.rolling(arena.folder, {"verifier.py": bakery.EPISODE.replace('broken("oven"', 'broken("stove"')})
    assert "reports stove, which is not in RULES" in arena("task", "check", folder, status=1).stdout


def test_the_check_says_what_a_task_lacks(arena, task):
    said = arena("task", "check", task, "--write-references", "found.json")
    assert "there is no reference/mon.json" in said.stdout and "references of 0 of 1 task" in said.stderr
    plans = {"reference/mon.json": BEST, "reference/tue.json": BEST}
    write_task(task, plans | {"task.toml": TASK["task.toml"].partition("[references]")[0]})
    assert "Feas only until it is given references: mon = 20, tue = 20" in arena("task", "check", task).stdout


def test_a_verifier_that_does_not_load_fails_the_check(arena, task):
    (task / "verifier.py").write_text("import nothing_of_the_kind")
    assert failed(arena.json("task", "check", task, status=1)) == {"runs"}


@pytest.mark.slow
def test_a_generated_task_whose_facts_do_not_matter_fails(arena):
    arena("task", "generate", "grocery-store-runs", "--seed", 5, "--size", "demo", "--out", "private")
    folder = arena.folder / "private" / "grocery-store-runs"
    [recipe] = recipes("grocery-store-runs")
    assert Files.read(folder, "cases").contents == draft(recipe, "demo", 5).data
    assert arena.json("task", "check", "private")["ok"]
    (folder / "brief.md").write_text((folder / "brief.md").read_text() + (folder / "facts.toml").read_text())
    checks = failed(arena.json("task", "check", "private", status=1))
    assert checks == {"brief", "interview", "asking matters", "depth", "examples"}


def test_list(arena):
    tasks = {task["name"]: task for task in arena.json("task", "list")["tasks"]}
    assert tasks["grocery-home-slots"].items() >= {"scenario": "grocery-delivery", "type": "static", "cases": 2}.items()


@needs_shared
def test_missing_references_come_from_the_expert_command(arena):
    folder = shutil.copytree(SHARED / "example-task", arena.folder / "kiln", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    manifest = (folder / "task.toml").read_text().partition("[reference.objectives]")[0]
    (folder / "task.toml").write_text(manifest + '[expert]\ncommand = ["python", "alone.py", "{output_dir}"]\n')
    (folder / "alone.py").write_text(ONE_BY_ONE)
    assert arena.json("task", "check", folder, "--write-references", "found.json")["ok"]
    [found] = json.loads((arena.folder / "found.json").read_text()).values()
    assert found.keys() == {"01", "02"}
    scores = arena.run(
        folder, "--references", "found.json", "--agent-command", f"python - /output <<'END'\n{ONE_BY_ONE}END"
    )
    assert scores["sessions"][0]["quality"] == 1


def test_an_amendment_after_the_last_round_fails(arena):
    amendment = '[[amendments]]\nfact = "oven"\ntext = "It now bakes 7."\nround = 9\n'
    plans = {f"reference/{case}.json": json.dumps([{"bake": 4}] * 3) for case in ("north", "south")}
    folder = bakery.rolling(arena.folder / "bakery", {"facts.toml": bakery.FACTS + amendment} | plans)
    assert "a case ends before the amendment of oven" in arena("task", "check", folder, status=1).stdout


def test_a_rolling_reference_that_is_no_better_than_doing_nothing_fails(arena):
    manifest = bakery.MANIFEST.format('type = "rolling"').replace("= 21", "= 80").replace("= 10", "= 50")
    plans = {f"reference/{case}.json": json.dumps([{"bake": 0}] * 3) for case in ("north", "south")}
    folder = bakery.rolling(arena.folder, {"task.toml": manifest} | plans)
    assert failed(arena.json("task", "check", folder, status=1)) == {"bad plans"}


@pytest.mark.parametrize("case", ["内科", "week 1.5", 'the "big" day'])
def test_the_references_that_the_check_suggests_are_valid_toml(arena, case):
    arena("task", "new", "bakery")
    folder = arena.folder / "bakery"
    (folder / "cases/monday.csv").rename(folder / f"cases/{case}.csv")
    (folder / "reference/monday.json").rename(folder / f"reference/{case}.json")
    (folder / "task.toml").write_text((folder / "task.toml").read_text().partition("[references]")[0])
    suggested = arena.json("task", "check", folder)["tasks"][0]["checks"][0]["detail"].partition("references: ")[2]
    assert tomllib.loads(f"references = {{ {suggested} }}")["references"][case] == 56


def test_show_says_which_size_it_shows(arena):
    assert "demo size" in arena("task", "show", "grocery-store-runs").stdout


def test_a_private_task_has_a_seed_of_its_own_and_a_small_seed_is_owned_up_to(arena, tmp_path):
    [recipe] = recipes("grocery-store-runs")
    private, small, large = (PrivateSuite(tmp_path / "suite", "demo", seed) for seed in (None, 4711, 7**40))
    assert private.draft(recipe).data != private.draft(recipe).data
    assert [one.draft(recipe).task().guessable for one in (private, small, large)] == [False, True, False]
    small.keep(recipe, small.draft(recipe))
    assert not small.lacks(recipe)
    with pytest.raises(TaskError, match="already exists"):
        PrivateSuite(small.folder, "demo", 4712).lacks(recipe)
    assert arena.run(small.folder, "--agent", "idle")["not_private"] == [recipe.name]
    assert "Not private" in arena("score", arena.log).stdout


def test_the_seed_chooses_which_rules_apply():
    [recipe] = recipes("grocery-store-runs")
    ledgers = [draft(recipe, "demo", seed).task().ledger for seed in range(20)]
    assert len({tuple(fact.id for fact in ledger.facts if fact.required) for ledger in ledgers}) > 6
