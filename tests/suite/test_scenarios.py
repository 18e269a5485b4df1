"""What holds of every bundled problem. A new one adds only its module in mutants/."""

import json
from importlib import import_module
from itertools import product
from typing import get_args

import pytest

from arena import load
from orsim.ledger import Owner
from scenarios.authoring.fairness import cues
from scenarios.authoring.new import write_folder
from scenarios.authoring.tester import TaskTester
from scenarios.suite import bundled, program
from scenarios.suite.catalog import recipes
from scenarios.suite.draft import draft
from scenarios.suite.stored import bundled_draft
from verifiers.inside.episodes import play
from verifiers.rules.kit import Misshapen
from verifiers.verdict import Category

PROBLEMS = {recipe.problem.name: recipe.problem for recipe in recipes()}
each_problem = pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
each_recipe = pytest.mark.parametrize("recipe", recipes(), ids=lambda recipe: recipe.name)


def broken_by(plan, rules, task, case):
    """Judged in this process, to sift many candidates quickly."""
    if task.type == "static":
        return {rule for rule, _ in rules.verify(case, plan, task.verifier.terms)}
    future, decisions = case.parent.parent / "future" / case.name, iter(plan)
    try:
        _, result = play(rules.episode, case, future, task.verifier.terms, lambda state: next(decisions))
    except Misshapen:
        return {"format"}
    return {violation["rule"] for violation in result["violations"]}


def recipes_of(problem):
    return [recipe for recipe in recipes() if recipe.problem == problem]


@each_problem
@pytest.mark.slow
async def test_each_rule_broken_alone_is_named(problem, tmp_path):
    rules = import_module(f"verifiers.rules.{problem.name}")
    mutants = import_module(f"tests.suite.mutants.{problem.name}").mutants
    tester, unbroken = await TaskTester.local(print), set(rules.RULES)
    assert set(rules.RULES.values()) <= set(get_args(Category))
    tasks = [bundled_draft(recipe, "demo").task() for recipe in recipes_of(problem)]
    switches = getattr(rules, "SWITCHES", {})
    unbroken -= {rule for rule, term in switches.items() if not any(term in one.verifier.terms for one in tasks)}
    for task in tasks:
        write_folder(tmp_path / task.name, task.verifier.files)
        for case, reference in task.verifier.reference_plans.items():
            folder, terms = tmp_path / task.name / task.verifier.cases[case], task.verifier.terms
            if task.type == "asof":
                reference = await tester.decisions(task, case, json.loads(reference)["solver_source"])
            for aim, plan in mutants(folder, json.loads(reference), terms):
                sought = unbroken if aim is None else unbroken & {aim}
                broken = broken_by(plan, rules, task, folder) if sought else set()
                if len(broken) == 1 and (rule := min(broken)) in sought:
                    if task.type == "asof":
                        plan = {"solver_source": f"left = {plan!r}\ndef decide(state): return left.pop(0)"}
                    verdict = await tester.judge(task, {case: json.dumps(plan).encode()})
                    named = {(one.rule, one.category) for judged in verdict.cases for one in judged.violations}
                    assert named == {(rule, rules.RULES[rule])}
                    unbroken.remove(rule)
    # Where no small edit isolates a rule, a solver that is ignorant of just that rule may.
    for method, task in product(("greedy", "solve"), tasks):
        for rule in sorted(unbroken):
            terms = dict(task.verifier.terms)
            if terms.pop(switches.get(rule), None) is not None:
                async with tester.solver(task) as solver:
                    verdict = await solver.verdict(method, terms)
                if any({one.rule for one in case.violations} == {rule} for case in verdict.cases):
                    unbroken.remove(rule)
    assert not unbroken


@each_recipe
@pytest.mark.parametrize("size", ["demo", "full"])
def test_a_task_meets_the_bar(recipe, size):
    [task] = bundled(recipe.name, size)
    assert len(task.ledger.facts) >= 12
    assert {fact.owner for fact in task.ledger.facts} == set(get_args(Owner))
    assert all(fact.description for fact in task.ledger.facts)
    assert any(fact.hidden and not fact.rules and not fact.objective for fact in task.ledger.facts), "no distractor"
    values = [abs(value) for value in task.references.values()]
    assert len(values) >= 2
    assert 0 < max(values) < 3 * min(values)


@each_recipe
def test_a_seed_gives_new_data_with_its_cues_and_figures_that_the_interview_can_hear(recipe):
    drafts = [draft(recipe, "demo", seed) for seed in range(8)]
    assert draft(recipe, "demo", 1) == drafts[1]
    assert len({tuple(one.data.values()) for one in drafts}) == len(drafts)
    assert len({str(one.ledger) for one in drafts}) > 1
    for task in (one.task() for one in drafts):
        told = [fact.text for fact in task.ledger.facts if fact.hidden] + [one.text for one in task.ledger.amendments]
        assert program.heard(task, *told) == task.verifier.terms
        assert (found := cues(task)).ok, found.detail


@each_problem
def test_a_control_is_given_no_answers(problem):
    files = program.code(draft(recipes_of(problem)[0], "demo", 0).task())
    names = {path.rpartition("/")[2] for path in files}
    assert not names & {"facts.toml", "task.toml", "generator.py", "demo.json.gz", f"{problem.name}.py"}


def sized(recipe, size):
    """CI checks every task at full size, and one of each problem at demo size."""
    spared = size == "demo" and recipe != recipes_of(recipe.problem)[0]
    return pytest.param(recipe, size, id=f"{size}-{recipe.name}", marks=[pytest.mark.exhaustive] * spared)


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "size"), [sized(*pair) for pair in product(recipes(), ["demo", "full"])])
def test_check_passes(arena, recipe, size):
    assert arena.json("task", "check", recipe.name, "--size", size)["ok"]


@pytest.mark.slow
@pytest.mark.exhaustive
@each_recipe
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_check_passes_on_other_seeds(arena, recipe, seed):
    arena("task", "generate", recipe.name, "--seed", seed, "--size", "demo", "--out", "private")
    assert arena.json("task", "check", "private")["ok"]


@pytest.mark.slow
def test_the_crews_policy_plays_on_with_no_limit_on_crews(arena):
    arena.run("bike-district-crews", "--agent", "silent")
    [session] = load(arena.log).sessions()
    assert session["outcome"] == "infeasible"
