"""Whether a task is sound: fair to an agent that asks, and not to be passed by one that does nothing."""

import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from math import isclose
from typing import Any, get_args

import tomli_w
from msgspec import Struct, structs

from orsim.client import Client
from orsim.controller import Policy
from orsim.ledger import Fact
from sandboxes.sandbox import File
from scenarios.authoring import fairness
from scenarios.authoring.results import CheckResult, passes_unless
from scenarios.authoring.tester import TaskTester, complaint
from scenarios.public.expert import expert_plans
from scenarios.task import Skipped, Task
from verifiers.verdict import Category, Verdict

QUOTED_WORDS = 10
LIST_RULES = """\
import ast, importlib, json, sys
module, terms = importlib.import_module(sys.argv[1]), json.load(open("/input/terms.json"))
switches = getattr(module, "SWITCHES", {})
on = {rule: rule not in switches or switches[rule] in terms for rule in module.RULES}
named, tree = [], ast.parse(open(module.__file__, "rb").read())
read, optional = set(), set(switches.values())
for node in ast.walk(tree):
    match node:
        case ast.Subscript(ast.Name("terms"), ast.Constant(term), ast.Load()):
            read.add(str(term))
        case ast.Compare(ast.Constant(term), [ast.In() | ast.NotIn()]):
            optional.add(term)
        case ast.Call(ast.Attribute(attr="get"), [ast.Constant(term), *_]):
            optional.add(term)
unset = sorted(read - optional - {*terms})
for function in tree.body:
    for node in ast.walk(function) if getattr(function, "name", None) in ("verify", "episode") else ():
        match node:
            case ast.Yield(ast.Tuple([ast.Constant(rule), _])) | ast.Call(ast.Name("broken"), [ast.Constant(rule), _]):
                named.append(str(rule))
kinds = {rule: str(kind) for rule, kind in module.RULES.items() if kind is not None}
json.dump({"on": on, "kinds": kinds, "named": named, "unset": unset}, open("/output/rules.json", "w"))
"""


class Rules(Struct, frozen=True):
    on: dict[str, bool]  # Each of the verifier's rules, and whether this task's terms switch it on.
    kinds: dict[str, str] = {}
    named: list[str] = []  # Those that `verify` or `episode` spells out where it reports a breach.
    unset: list[str] = []  # Terms that it reads, with no test for them, and that the task does not set.


async def soundness(tester: TaskTester, task: Task) -> AsyncIterator[CheckResult]:
    """The checks for any task."""
    plans, lack = task.verifier.reference_plans, f"there is no reference/{task.cases[0]}.json"
    if task.verifier.protocol == "public":
        made = await expert_plans(tester.launcher.jail, tester.spec, task)
        plans, lack = ({}, made.cause) if isinstance(made, Skipped) else (made, "")
    if plans:
        first, second = await tester.judge(task, plans), await tester.judge(task, plans)
        yield _reference(task, first)
        yield passes_unless(
            "repeatable", ["two judgings of the reference differ"] * (first != second), "two judgings agree"
        )
    else:
        yield CheckResult("reference", None, f"{lack}, so nothing shows that any plan can pass")
    yield await _bad_plans(tester, task, plans)
    yield await _rules(tester, task)
    leaks = [f"it gives away {fact.id}" for fact in task.ledger.facts if fact.hidden and _given_away(fact, task)]
    yield passes_unless("brief", leaks, "it quotes no hidden fact, nor the figures of one")
    yield fairness.cues(task)
    yield await fairness.witnesses(tester, task)


def _reference(task: Task, verdict: Verdict) -> CheckResult:
    if verdict.objective is None:
        return CheckResult("reference", False, complaint(*verdict.cases))
    faults = [
        f"case {one.case} gives {one.objective}, not the stated {stated}"
        for one in verdict.cases
        if (stated := task.references[one.case]) is not None
        and not isclose(one.objective or 0, stated, rel_tol=1e-6, abs_tol=1e-9)
    ]
    if task.type == "rolling" and task.verifier.protocol == "arena":
        rounds = min(len(json.loads(plan)) for plan in task.verifier.reference_plans.values())
        late = (one.fact for one in task.ledger.amendments if (one.round or 0) > rounds)
        faults += [f"a case ends before the amendment of {fact} takes effect" for fact in late]
    detail = f"feasible, with J = {verdict.objective:.10g}"
    if None in task.references.values():
        lines = tomli_w.dumps({one.case: float(f"{one.objective:.10g}") for one in verdict.cases}).splitlines()
        figures = ", ".join(line.removesuffix(".0") for line in lines)
        detail += f". It counts towards Feas only until it is given references: {figures}"
    found = passes_unless("reference", faults, detail)
    return structs.replace(found, objectives={one.case: one.objective or 0 for one in verdict.cases})


async def _bad_plans(tester: TaskTester, task: Task, plans: Mapping[str, bytes]) -> CheckResult:
    faults = []
    for text in "", "{", "{}", "[]", "null", '{"plan": NaN}':
        verdict = await tester.judge(task, dict.fromkeys(task.cases, text.encode()))
        faults += [f"case {one.case} accepts {text!r}" for one in verdict.cases if one.outcome == "feasible"]
    # Doing nothing may be allowed, if it is worse than the reference.
    for one in (await tester.judge(task, {case: _emptied(plan) for case, plan in plans.items()})).cases:
        stated = task.references[one.case]
        if one.objective is not None and stated is not None and task.loss(one.objective, stated) <= 0:
            faults.append(f"case {one.case}: a plan with every list emptied is as good as the reference")
    return passes_unless("bad plans", faults, "empty and malformed plans fail")


def _emptied(plan: bytes) -> bytes:
    """With each of its parts empty. A list, such as a rolling plan's decisions, keeps its length."""

    def emptied(whole: Any) -> Any:
        return {key: type(part)() for key, part in whole.items()} if isinstance(whole, dict) else type(whole)()

    try:
        parsed = json.loads(plan)
    except ValueError:
        return b"{}"
    return json.dumps([*map(emptied, parsed)] if isinstance(parsed, list) else emptied(parsed)).encode()


async def _rules(tester: TaskTester, task: Task) -> CheckResult:
    declared, facts = await _declared(tester, task), task.ledger.facts
    rules = declared.on
    explained = {rule for fact in facts if fact.owner == "client" for rule in fact.rules}
    faults = [f"no fact of the client's explains {rule}" for rule, on in rules.items() if on and rule not in explained]
    faults += _misdeclared(declared)
    if not task.verifier.reference_plans and not task.verifier.entry.startswith("verifiers.rules."):
        faults += [f"the verifier reads the term {term!r}, which task.toml does not set" for term in declared.unset]
    client = Client(task.ledger, task.brief, Policy("paper", 1))
    for fact in facts:
        faults += [f"{fact.id} names {rule}, which is no rule" for rule in fact.rules if rule not in {"format", *rules}]
        if fact.hidden and fact.id not in (await client.answer(fact.description or fact.text, ())).disclosed:
            faults.append(f"asking about {fact.id} in the words of its description does not draw it")
    return passes_unless("rules", faults, f"all {sum(rules.values())} are explained by facts that can be asked for")


def _misdeclared(rules: Rules) -> Iterator[str]:
    """Either mistake would lie hidden until an agent broke that rule, and then make its session an error."""
    for rule in sorted({*rules.named} - {"format", *rules.on}):
        yield f"the verifier reports {rule}, which is not in RULES"
    for rule, kind in rules.kinds.items():
        if kind not in get_args(Category):
            yield f"RULES gives {rule} the kind {kind!r}, which is none of {', '.join(get_args(Category))}"


async def _declared(tester: TaskTester, task: Task) -> Rules:
    verifier = task.verifier
    code = {path: content for path, content in verifier.files.items() if path.endswith(".py")}
    if verifier.protocol == "public":  # Its rules are known only by the tags that open its messages.
        source = b"\n".join(code.values()).decode(errors="replace")
        tags = re.findall(r"""["']\[([A-Z]+\d+)\] """, source)
        return Rules(dict.fromkeys(sorted({*verifier.anchors, *tags}), True))
    files = {f"/workspace/{path}": File(content) for path, content in verifier.files.items()}
    files["/input/terms.json"] = File(json.dumps(verifier.terms, default=str).encode())
    files["/input/entry"] = File(verifier.entry.encode())
    listed = await tester.run(files, f"python - \"$(</input/entry)\" <<'END'\n{LIST_RULES}END", "/output/rules.json")
    return Rules(**json.loads(listed))


def _given_away(fact: Fact, task: Task) -> bool:
    """Whether the brief has a long run of the fact's own words, or each of its figures with the word that follows."""
    words, brief = _words(fact.text), f" {' '.join(_words(task.brief))} "
    runs = [words[start : start + QUOTED_WORDS] for start in range(max(1, len(words) - QUOTED_WORDS + 1))]
    figures = [
        words[at : at + 2] if words[at + 1 :] else words[-2:] for at, word in enumerate(words) if word[0].isdigit()
    ]

    def quoted(run: list[str]) -> bool:
        return f" {' '.join(run)} " in brief

    return any(map(quoted, runs)) or (bool(figures) and all(map(quoted, figures)))


def _words(text: str) -> list[str]:
    return re.findall(r"\d+(?:[.,:]\d+)*|[^\W\d]+|%", text.casefold())
