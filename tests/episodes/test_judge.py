from codecs import BOM_UTF8

import pytest

from sandboxes.spec import Spec
from scenarios.load import load_task
from tests.episodes.sessions import play
from tests.support import BEST, HEAVY, TASK, WASTEFUL, deliver, write_task
from verifiers.judge import Judge
from verifiers.worker import TaskFault

VERIFIER = TASK["verifier.py"]
SLOW = '{"crates": [["a", "b"], ["c"]], "slow": true}'


def before_verifying(line):
    """TASK's verifier with one more line at the start of `verify`."""
    return {"verifier.py": "import os, time\n" + VERIFIER.replace("    boxes =", f"    {line}\n    boxes =")}


@pytest.mark.parametrize(
    ("plans", "outcome", "objective"),
    [
        ({"mon": BEST, "tue": WASTEFUL}, "feasible", 25),
        ({"mon": BEST, "tue": HEAVY}, "infeasible", None),
        ({"mon": HEAVY}, "not_submitted", None),
        ({}, "not_submitted", None),
    ],
)
async def test_outcomes(judge, task, plans, outcome, objective):
    verdict = await judge(task, plans)
    assert (verdict.outcome, verdict.objective) == (outcome, objective)


async def test_doing_nothing_earns_nothing(judge, task):
    plans = ["", "{}", "[]", "null", '{"crates": []}', '{"crates": [["a", "b"], ["c"], ["c"]]}', "[" * 100_000, b"\xff"]
    for plan in plans:
        assert (await judge(task, {"mon": plan})).cases[0].outcome == "infeasible", plan


async def test_a_violation_has_its_rule_and_category(judge, task):
    [violation] = (await judge(task, HEAVY)).cases[0].violations
    assert (violation.rule, violation.category, violation.message) == ("weight", "CON", "crate 1 is too heavy")


async def test_an_oversized_plan_is_infeasible(judge, task):
    assert (await judge(task, {"mon": BEST}, oversized=["tue"])).outcome == "infeasible"


@pytest.mark.parametrize("line", ["raise KeyError", "raise SystemExit", "os._exit(0)", "os.abort()"])
async def test_a_plan_that_brings_a_working_verifier_down_is_infeasible(judge, tmp_path, line):
    task = write_task(tmp_path, before_verifying(f"if 'slow' in plan: {line}"))
    verdict = await judge(task, {"mon": SLOW, "tue": BEST})
    assert [case.outcome for case in verdict.cases] == ["infeasible", "feasible"]


@pytest.mark.parametrize("verifier", ["def (", "import absent", "", VERIFIER.replace("10 *", "ten *")])
async def test_a_broken_verifier_is_the_tasks_fault(judge, tmp_path, verifier):
    with pytest.raises(TaskFault):
        await judge(write_task(tmp_path, {"verifier.py": verifier}), BEST)


async def test_a_verifier_that_raises_on_its_own_reference_is_at_fault(judge, tmp_path):
    slip = {"verifier.py": VERIFIER.replace('"crates"', '"crate"'), "reference/mon.json": BEST}
    with pytest.raises(TaskFault, match=r"own reference.*crate"):
        await judge(write_task(tmp_path / "a", slip), WASTEFUL)
    assert (await judge(write_task(tmp_path / "b", {"reference/mon.json": BEST}), "{}")).outcome == "infeasible"


def test_a_verifier_that_does_not_load_is_an_error_and_no_zero(arena, tmp_path):
    task = write_task(tmp_path / "crates", {"verifier.py": "import absent"})
    scores = arena.run(task, "--agent-command", deliver(BEST), status=1)
    assert (scores["sessions"][0]["outcome"], scores["entrants"][0]["daq"]) == ("error", None)


async def test_a_plan_that_is_slow_to_judge_twice_is_infeasible_only_if_the_reference_is_quick(judge, tmp_path):
    stalls = before_verifying("if 'slow' in plan: time.sleep(600)")
    verdict = await judge(write_task(tmp_path / "a", stalls | {"reference/mon.json": BEST}), {"mon": SLOW}, seconds=1.5)
    assert "twice took more than 1.5 s" in verdict.cases[0].violations[0].message
    for name, changes, cause in ("b", {"reference/mon.json": SLOW}, "as did"), ("c", {}, "no reference plan"):
        with pytest.raises(TaskFault, match=cause):
            await judge(write_task(tmp_path / name, stalls | changes), {"mon": SLOW}, seconds=0.2)


@pytest.mark.parametrize("mishap", ["time.sleep(600)", "os.kill(os.getpid(), 9)"])
async def test_a_judging_that_is_slow_or_killed_once_is_run_again(judge, tmp_path, mishap):
    """It befalls Tuesday only in the jail that has judged Monday."""
    line = f"open('/tmp/' + case.stem, 'w'); len(os.listdir('/tmp')) > 1 and {mishap}"
    assert (await judge(write_task(tmp_path, before_verifying(line)), BEST, seconds=1.5)).objective == 20


async def test_a_process_that_a_verifier_leaves_does_not_hold_up_its_finding(judge, tmp_path):
    task = write_task(tmp_path, before_verifying("os.fork() or time.sleep(600)"))
    assert (await judge(task, BEST, seconds=5)).objective == 20


async def test_files_as_people_save_them(judge, tmp_path):
    saved = {name: BOM_UTF8 + text.replace("\n", "\r\n").encode() for name, text in TASK.items()}
    plan = BEST.replace(" ", "\r\n").replace("}", ', "note": "größer 箱"}')
    plans = {"mon": BOM_UTF8 + plan.encode(), "tue": plan.encode("utf-16")}
    assert (await judge(write_task(tmp_path / "caisses à vin", saved), plans)).objective == 20


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        (
            deliver(HEAVY) + "; echo 'verify = lambda *_: []' | tee /output/{verifier,sitecustomize,json}.py",
            "infeasible",
        ),
        (f"echo '{BEST}' | tee /output/mon.json > real; ln -s /workspace/real /output/tue.json", "feasible"),
        (f"echo '{BEST}' > /output/mon.json; ln -s mon.json /output/tue.json", "feasible"),
        (f"echo '{BEST}' > /output/mon.json; ln -s /dev/zero /output/tue.json", "not_submitted"),
        (f"echo '{BEST}' > /output/mon.json; mkfifo /output/tue.json", "not_submitted"),
    ],
)
def test_only_the_bytes_of_the_case_files_are_read(arena, task, command, outcome):
    assert play(arena, task, command)[0]["outcome"] == outcome


async def test_a_plan_that_leaves_a_verifiers_variable_unset_is_infeasible(judge, tmp_path):
    task = write_task(tmp_path, before_verifying("for last in plan['crates']: pass\n    len(last)"))
    verdict = await judge(task, {"mon": '{"crates": []}', "tue": BEST})
    assert [case.outcome for case in verdict.cases] == ["infeasible", "feasible"]


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
async def test_a_number_that_is_not_finite_matters_only_where_it_is_used(judge, tmp_path, number):
    task = write_task(tmp_path, before_verifying("if 'load' in plan and plan['load'] > 5: yield 'weight', 'too much'"))
    plans = {case: BEST.replace("}", f', "{key}": {number}}}') for case, key in (("mon", "gap"), ("tue", "load"))}
    assert [case.outcome for case in (await judge(task, plans)).cases] == ["feasible", "infeasible"]


@pytest.mark.parametrize(
    "line",
    [
        "[1 for _ in 'a' if terms['most_kgs']]",
        "next(row['kilo'] for row in [{'a': 1, 'kilos': 2}])",
        "case.read_txt()",
        "plan['crates'].apend(1)",
        "case.with_name('depots.csv').read_text()",
    ],
)
async def test_a_slip_that_no_plan_can_cause_is_the_tasks_fault_without_a_reference(judge, tmp_path, line):
    with pytest.raises(TaskFault, match="verifier is broken"):
        await judge(write_task(tmp_path, before_verifying(line)), BEST)


@pytest.mark.parametrize(
    "line",
    [
        "dict(plan)['crate']",
        "({'note': 1} | plan)['van']",
        "terms[plan['crates'][1][0]]",
        "{crate[0]: 1 for crate in plan['crates']}['depot']",
        "plan['crates'].items()",
    ],
)
async def test_what_a_plan_can_cause_is_the_plans_fault(judge, tmp_path, line):
    assert (await judge(write_task(tmp_path, before_verifying(line)), BEST)).outcome == "infeasible"


def test_check_finds_a_misspelt_term_without_a_reference(arena, tmp_path):
    task = write_task(tmp_path / "crates", {"verifier.py": VERIFIER.replace("most_kg", "most_kgs")})
    assert "reads the term 'most_kgs'" in arena("task", "check", task, status=1).stdout


async def test_a_slow_plan_with_no_reference_is_compared_with_another_or_decided_at_last(local, tmp_path):
    stalls = before_verifying("if 'slow' in plan: time.sleep(600)")
    verifier, slow = load_task(str(write_task(tmp_path, stalls)), "demo").verifier, {"mon": SLOW.encode()}
    verdict = await Judge(local.jail, Spec("test"), 0.5).judge(verifier, slow, last_resort=True)
    assert verdict.cases[0].outcome == "infeasible" and "too slow" in verdict.caveats[0]
    judge = Judge(local.jail, Spec("test"), 1.5)
    await judge.judge(verifier, {"mon": BEST.encode()})
    verdict = await judge.judge(verifier, slow)
    assert (verdict.cases[0].outcome, verdict.caveats) == ("infeasible", ())
