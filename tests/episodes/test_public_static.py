import json
from codecs import BOM_UTF8

import pytest

from sandboxes.spec import Spec
from scenarios.load import load_task, load_tasks
from scenarios.public.expert import expert_plans
from scenarios.public.ledger import OUTPUT_FORMAT
from scenarios.references import write_references
from scenarios.task import Skipped, TaskError
from tests.episodes import public
from tests.episodes.public import MANIFEST, PROGRAM, STATIC, WEIGHT
from tests.episodes.sessions import printed, search
from tests.support import BEST, HEAVY, SHARED, WASTEFUL, deliver, needs_shared
from verifiers.worker import TaskFault

LEDGER = "simulator/interaction/ledger.json"
CONFIG = "simulator/simulator_config.yaml"
EVALUATOR = f"{PROGRAM}/evaluator.py"
UNREFERENCED = {"task.toml": MANIFEST.format("static")}


def load(tmp_path, changes={}, name="1_crates"):
    return load_task(str(public.task(tmp_path, name, changes)), "demo")


def test_a_folder_of_tasks_of_every_static_shape_scores_as_worked_out(arena, tmp_path):
    """Two crates on Monday and three on Tuesday cost 25 on average."""
    moved = {CONFIG: None, LEDGER: None, "scenario/interaction/ledger.json": STATIC[LEDGER]}
    groups = json.dumps({"schema_version": 2, "groups": {"early": ["mon"], "late": ["tue"], "none": []}})
    profit = {
        "task.toml": STATIC["task.toml"].replace("20", "-80"),
        EVALUATOR: STATIC[EVALUATOR].replace("return", "return -100 +"),
    }
    leftovers = {"problem/input/verifier.py": "# unpublished", "problem/input/testdata/old/wed.json": "unpublished"}
    saved = {name: BOM_UTF8 + text.replace("\n", "\r\n").encode() for name, text in STATIC.items()}
    public.task(tmp_path, "1_groups", {"problem/evaluation_groups.json": groups} | leftovers)
    public.task(tmp_path, "2_scenario", moved)
    public.task(tmp_path, "3_saved on wíndows", saved)
    public.task(tmp_path, "4_unreferenced", UNREFERENCED)
    public.task(tmp_path, "5_supplied", UNREFERENCED)
    public.task(tmp_path, "17_profit", profit)
    public.task(tmp_path, "20_asof", {"task.toml": MANIFEST.format("asof") + '[environment]\nsolvers = ["mosek"]'})
    public.task(tmp_path, "25_sharedbike_static_e2e", {"public/input/task_policy.yaml": "vans: 1"})
    write_references(tmp_path / "references.json", {"5_supplied": {"mon": 10, "tue": 20}})
    command = f"{deliver(WASTEFUL)}; echo '{BEST}' > /output/mon.json; {search('unpublished')}; cat /data_*/25*/raw*"
    scores = arena.run(tmp_path / "tasks", "--agent-command", command, "--references", "references.json")

    assert [(one["task"].partition("_")[0], one["outcome"], one["quality"]) for one in scores["sessions"]] == [
        (number, "feasible", quality)
        for number, quality in {"1": 0.8, "2": 0.8, "3": 0.8, "4": None, "5": 0.6, "17": 75 / 80, "25": 0.8}.items()
    ]
    assert scores["entrants"][0]["daq"] == pytest.approx((4 * 0.8 + 0.6 + 75 / 80) / 6)
    assert [(group["group"], group["daq"]) for group in scores["groups"]] == [("early", 1), ("late", 2 / 3)]
    assert "backtester" in scores["skipped"]["20_asof"]
    assert "MOSEK" in scores["skipped"]["20_asof"]
    assert [line for line in printed(arena).replace("PAR1 static", "", 1).splitlines() if "cat: " not in line] == []
    assert "PAR1 static" in printed(arena)


@pytest.mark.parametrize(
    "ledger",
    [
        [WEIGHT],
        {"ledger": [WEIGHT], "frozen": False, "case_id": "0305other", "artifact_status": "draft"},
        {"facts": {"crate.weight": {"answer_units": {"text": "At most 50 kg."}, "rule_anchor": "H2"}}},
        {"facts": [{"id": "crate.weight", "answer_units": "At most 50 kg.", "rule_anchor": {"rule_ids": "H2"}}]},
    ],
)
def test_every_form_of_ledger_gives_the_same_fact(tmp_path, ledger):
    [fact] = load(tmp_path, {LEDGER: json.dumps(ledger)}).ledger.facts
    assert (fact.id, fact.text, fact.rules, fact.hidden) == ("crate.weight", "At most 50 kg.", ("H2",), True)
    assert fact.description == "crate weight"


def test_facts_in_one_slot_are_told_apart_and_the_longest_on_the_output_is_its_format(tmp_path):
    texts = {"out.lids": "A lid is its own entry.", "out.contract": "Hand in an object with `crates`, a list of lists."}
    facts = [{"id": name, "slot_id": "output_schema", "answer_units": text} for name, text in texts.items()]
    lids, contract = load(tmp_path, {LEDGER: json.dumps(facts)}).ledger.facts
    assert (lids.description, contract.description) == ("output schema: out lids", OUTPUT_FORMAT)


def test_odd_configs_and_facts(tmp_path):
    config = "max_facts_per_turn: null\nknowledge_source: gone.md\nclient_persona: {role: buyer}\n"
    config += "interaction_environment:\n  ledger_path: facts.json\n  refusal_messages: {dataset: See the files.}\n"
    facts = [
        {"fact_id": "a", "statement": "Crates cost 10.", "in_brief": True, "rule_anchor": None, "annotation": {}},
        {"fact_id": "b", "knowledge_owner": "dataset", "rule_anchor": {"objective_component": "cost"}},
        {"fact_id": "c", "answer_units": ["One.", {"text": "Two."}]},
    ]
    ledger = load(tmp_path, {CONFIG: config, "simulator/facts.json": json.dumps(facts)}).ledger
    assert [(fact.text, fact.hidden) for fact in ledger.facts] == [
        ("Crates cost 10.", False),
        ("", False),
        ("One.\nTwo.", True),
    ]
    assert (ledger.facts[1].objective, ledger.refusals) == (("cost",), {"dataset": "See the files."})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({LEDGER: "{"}, "ledger.json: Expecting"),
        ({LEDGER: json.dumps([WEIGHT, WEIGHT])}, "ledger.json: fact 'crate.weight' appears more than once"),
        ({LEDGER: json.dumps([WEIGHT | {"knowledge_owner": "boss"}])}, "ledger.json: .*'boss'"),
        ({LEDGER: json.dumps([WEIGHT | {"answer_units": [" "]}])}, "ledger.json: .* blank"),
        ({LEDGER: '[{"fact_id": "a"}]'}, "ledger.json: .* no text"),
        ({CONFIG: "a: [b"}, "simulator_config.yaml: while parsing"),
        ({CONFIG: "interaction_environment: {ledger_path: ../task.toml}"}, "leads out of this folder"),
        ({"scenario/brief.md": "x"}, "exactly one of"),
        ({EVALUATOR: None}, "evaluator.py: no such file"),
        ({"task.toml": STATIC["task.toml"] + "wed = 1"}, "task.toml: there is a reference for 'wed'"),
        ({"problem/evaluation_groups.json": '{"groups": {"all": ["wed"]}}'}, "groups.json: a group names 'wed'"),
    ],
)
def test_a_broken_task_is_refused_by_name(tmp_path, changes, message):
    with pytest.raises(TaskError, match=message):
        load(tmp_path, changes)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), ('{"1_crates": {"mon": 1}}', "'tue' has no reference"), ('{"1_crates": 1}', "Expected")],
)
def test_a_bad_file_of_references_is_refused(tmp_path, content, message):
    path = public.write(tmp_path, {"references.json": content}) / "references.json"
    with pytest.raises(TaskError, match=f"references.json: .*{message}"):
        load_task(str(public.task(tmp_path)), "demo", str(path))


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("observations/online.parquet", None, "Hugging Face"),
        ("observations/online.parquet", "version 1, a pointer to the real file", "Hugging Face"),
        ("reference/_sharedbike_reference_routes.csv", None, "routes.csv is missing"),
    ],
)
def test_a_bike_task_without_its_data_is_skipped(tmp_path, path, content, cause):
    public.task(tmp_path, "26_sharedbike_ssa_e2e", public.REVIEWED)
    (tmp_path / "tasks/sharedbike_shared" / path).unlink()
    public.write(tmp_path / "tasks/sharedbike_shared", {path: content})
    [skipped] = load_tasks([str(tmp_path / "tasks")], "demo")
    assert isinstance(skipped, Skipped)
    assert cause in skipped.cause


@pytest.mark.parametrize(
    ("plan", "rules"),
    [(HEAVY, ["H2"]), ('{"crates": [["a", "c"], ["b"]]}', ["H2"]), ('{"crates": []}', [None]), ("{}", ["format"])],
)
async def test_only_the_ledgers_tags_are_rules_and_raising_is_infeasible(judge, tmp_path, plan, rules):
    verdict = await judge(public.task(tmp_path), plan)
    assert (verdict.outcome, [violation.rule for violation in verdict.cases[0].violations]) == ("infeasible", rules)


async def test_each_case_has_a_fresh_process_and_a_scrubbed_environment(judge, tmp_path, monkeypatch):
    monkeypatch.setenv("FOOD_LEVEL", "1")
    code = "import os\nseen = []\ndef evaluate(*_):\n    seen.append(1)\n"
    code += "    return len(seen) * int(os.environ.get('FOOD_LEVEL', 3))"
    verdict = await judge(public.task(tmp_path, changes={EVALUATOR: code}), BOM_UTF8 + BEST.encode())
    assert [case.objective for case in verdict.cases] == [3, 3]


async def test_a_verdict_that_is_no_pair_is_the_tasks_fault(judge, tmp_path):
    task = public.task(tmp_path, changes={f"{PROGRAM}/verifier.py": "def verify(*_): return [True, '']"})
    with pytest.raises(TaskFault, match="tuple of two"):
        await judge(task, BEST)


@pytest.mark.parametrize("arguments", ['"{output_dir}", "mon", "tue"', '"{output_dir}", "{case}"'])
async def test_the_expert_command_gives_the_reference(local, judge, tmp_path, arguments):
    script = f"""
import highspy, pathlib, sys
pathlib.Path("expert/scratch").write_text("")
pathlib.Path(sys.argv[1]).mkdir(exist_ok=True)
for case in sys.argv[2:]:
    pathlib.Path(sys.argv[1], case + ".json").write_text({BEST!r})
"""
    manifest = MANIFEST.format("static") + f'[expert]\ncommand = ["python", "expert/solve.py", {arguments}]'
    task = load(tmp_path, {"task.toml": manifest, "expert/solve.py": script})
    plans = await expert_plans(local.jail, Spec("test"), task)
    assert (await judge(task.source, plans)).objective == 20
    assert not (tmp_path / "tasks/1_crates/expert/scratch").exists()


async def test_an_expert_command_that_is_absent_or_fails(local, tmp_path):
    assert "no expert command" in (await expert_plans(local.jail, Spec("test"), load(tmp_path))).cause
    manifest = MANIFEST.format("static") + '[expert]\ncommand = ["python", "-c", "import absent"]'
    with pytest.raises(TaskFault, match=r"status 1: .*absent"):
        await expert_plans(local.jail, Spec("test"), load(tmp_path, {"task.toml": manifest}))


def test_task_check_on_the_shapes_of_the_real_experts_and_ledgers(arena, tmp_path):
    one_case = {"problem/input/testdata/tue.json": None, "public/input/task_policy.yaml": ""}
    manifest = MANIFEST.format("static") + '[expert]\ncommand = ["python", "expert/run.py", "{output_dir}"]'
    write = "import pathlib, sys\nout = pathlib.Path(sys.argv[-1], {!r})\nout.parent.mkdir(parents=True)\n"
    write += f"out.write_text({BEST!r})".replace("{", "{{").replace("}", "}}")
    for name, script in ("25_sharedbike_static_e2e", "import gurobipy"), ("26_sharedbike_x_e2e", write):
        expert = {"task.toml": manifest, "expert/run.py": script.format("candidate.json")}
        public.task(tmp_path, name, one_case | expert)
    slot = [WEIGHT, {"fact_id": "crate.lid", "answer_units": "It must close."}, {"id": "crate.id", "answer_units": "1"}]
    shared_slot = {LEDGER: json.dumps([fact | {"slot_id": "crate_legality"} for fact in slot])}
    public.task(tmp_path, "14_network_tiered", one_case | UNREFERENCED | shared_slot)
    public.write(tmp_path / "tasks/network_shared", {"expert/run.py": write.format("14_network_tiered/mon.json")})
    said = arena("task", "check", "tasks", "--write-references", "found.json").stdout
    assert "skipped reference: the expert command needs a commercial solver (No module named 'gurobipy')" in said
    found = json.loads((tmp_path / "found.json").read_text())
    assert found == {"14_network_tiered": {"mon": 20}, "26_sharedbike_x_e2e": {"mon": 20}}


@pytest.mark.parametrize(
    ("extra", "outcome"), [('"gap": NaN', "feasible"), ('"gap": 1e999', "feasible"), ('"a": 1, "a": 2', "infeasible")]
)
async def test_a_verifier_gets_the_agents_own_bytes(judge, tmp_path, extra, outcome):
    once = (
        "import json\ndef verify(_, plan):\n    keys = [k for k, _ in json.load(open(plan), object_pairs_hook=list)]\n"
    )
    once += "    return len(keys) == len(set(keys)), 'a key is repeated'"
    task = public.task(tmp_path, changes={f"{PROGRAM}/verifier.py": once})
    assert (await judge(task, f"{BEST[:-1]}, {extra}}}")).outcome == outcome


@needs_shared
async def test_the_example_task(judge):
    """Six firings at 40, two of them with copper at 15 more."""
    plan = json.dumps({"firings": [[piece] for piece in "ABCDEF"]})
    assert (await judge(SHARED / "example-task", {"01": plan})).cases[0].objective == 270


def test_task_check_computes_a_missing_reference_that_rejudge_takes_up(arena, tmp_path):
    script = f"mkdir $1; echo '{BEST}' | tee $1/mon.json > $1/tue.json"
    manifest = MANIFEST.format("static") + '[expert]\ncommand = ["expert/solve.sh", "{output_dir}"]'
    task = public.task(tmp_path, changes={"task.toml": manifest, "expert/solve.sh": f"#!/bin/sh\n{script}"})
    assert arena.run(task, "--agent-command", deliver(WASTEFUL))["entrants"][0]["daq"] is None
    arena("task", "check", task.parent, "--write-references", "references.json")
    arena("rejudge", arena.log, "--references", "references.json")
    assert arena.json("score", arena.log)["entrants"][0]["daq"] == 2 / 3
