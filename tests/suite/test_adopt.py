import json
import shlex
import tomllib

from scenarios.suite import bundled

WORSE = "[references]  # From a first guess.\nmonday = 70\nsaturday = 20\n"


def delivering(plans):
    return "; ".join(f"echo {shlex.quote(plan)} > /output/{case}.json" for case, plan in plans.items())


def bakery(arena, references):
    """The starter task with these references, and a log in which its best plans were delivered."""
    arena("task", "new", "bakery")
    folder = arena.folder / "bakery"
    plans = {path.stem: path.read_text() for path in (folder / "reference").iterdir()}
    for case in plans:
        (folder / "reference" / f"{case}.json").unlink()
    before = (folder / "task.toml").read_text()
    (folder / "task.toml").write_text(before.partition("[references]")[0] + references)
    arena.run(folder, "--agent-command", delivering(plans))
    return folder, tomllib.loads(before)["references"]


def test_an_author_gets_a_first_reference_and_rejudge_takes_it_up(arena):
    folder, best = bakery(arena, "")
    assert "a first reference" in arena("task", "adopt", arena.log).stdout
    manifest = tomllib.loads((folder / "task.toml").read_text())
    assert manifest["references"] == best and "session 1 of log" in manifest["sources"]["monday"]
    arena("rejudge", arena.log)
    assert arena.json("score", arena.log)["sessions"][0]["quality"] == 1
    assert arena.json("task", "check", folder)["tasks"][0]["checks"][0]["ok"]
    assert "No plan beats" in arena("task", "adopt", arena.log).stdout


def test_only_the_better_case_changes_and_comments_stay(arena):
    folder, best = bakery(arena, WORSE)
    arena("task", "adopt", arena.log)
    text = (folder / "task.toml").read_text()
    assert tomllib.loads(text)["references"] == {"monday": best["monday"], "saturday": 20}
    assert "# From a first guess." in text
    assert "no static task 'cafe'" in arena("task", "adopt", arena.log, "cafe", status=2).stderr


def test_a_plan_that_a_mended_verifier_refuses_is_not_adopted(arena):
    folder, _ = bakery(arena, WORSE)
    (folder / "task.toml").write_text((folder / "task.toml").read_text().replace("oven_trays = 6", "oven_trays = 1"))
    assert "No plan beats" in arena("task", "adopt", arena.log).stdout


def test_a_bundled_task_is_left_alone_and_the_file_gets_the_reference(arena):
    [task] = bundled("grocery-store-runs", "demo")
    doubled = {case: 2 * value for case, value in task.references.items()}
    (arena.folder / "references.json").write_text(json.dumps({task.name: doubled}))
    plans = {case: plan.decode() for case, plan in task.verifier.reference_plans.items()}
    arena.run(task.name, "--size", "demo", "--agent-command", delivering(plans))
    assert "--reviewed" in arena("task", "adopt", arena.log, "--bundle", status=1).stderr
    assert "--references references.json" in arena("task", "adopt", arena.log).stdout
    assert json.loads((arena.folder / "references.json").read_text()) == {task.name: task.references}
    assert bundled(task.name, "demo") == [task]
