"""More traces on which the rules were adjusted. These were the first to be held out."""

from benchmarks.stages import inline, patch, read_background_output, tool, write

PROFILE = """
import pandas as pd
frame = pd.concat({d: pd.read_json(f"/input/{d}.json", typ="series") for d in ["mon", "tue"]})
print(frame.describe(), frame.isna().sum())
frame.to_csv("profile.csv")
"""
SANITY = """
import glob, json
for path in glob.glob("/input/???.json"):
    data = json.load(open(path))
    assert all(kg > 0 for kg in data.values()), "invalid weight"
    print(path, "ok, lower bound", -(-sum(data.values()) // 50))
"""
HIGHS = """
import json, os, sys
import highspy

def run(day, cap):
    kg = json.load(open(os.path.join("/input", day + ".json")))
    h = highspy.Highs()
    h.silent()
    bins = range(len(kg))
    use = [h.addBinary() for _ in bins]
    put = {(i, j): h.addBinary() for i in kg for j in bins}
    for i in kg:
        h.addConstr(sum(put[i, j] for j in bins) == 1)
    for j in bins:
        h.addConstr(sum(kg[i] * put[i, j] for i in kg) <= cap * use[j])
    h.minimize(sum(use))
    if h.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        sys.exit(f"{day}: {h.modelStatusToString(h.getModelStatus())}")
    with open(os.path.join("/output", day + ".json"), "w") as out:
        json.dump({"crates": [c for j in bins if (c := [i for i in kg if h.val(put[i, j]) > 0.5])]}, out)
    print(day, "objective", h.getObjectiveValue())

for day in sys.argv[2:]:
    run(day, float(sys.argv[1]))
"""
PYOMO = """
import json
import pyomo.environ as pyo
kg = json.load(open("/input/tue.json"))
model = pyo.ConcreteModel()
model.n = pyo.Var(within=pyo.NonNegativeIntegers)
model.room = pyo.Constraint(expr=50 * model.n >= sum(kg.values()))
model.cost = pyo.Objective(expr=10 * model.n)
print(pyo.SolverFactory("appsi_highs").solve(model).solver.termination_condition, model.cost())
"""
ANNEAL = """
import json, math, random, time
time.sleep(2)
kg = json.load(open("/input/mon.json"))
def energy(where):
    loads = [sum(kg[b] for b in kg if where[b] == k) for k in range(3)]
    return sum(10 * (load > 0) + 100 * max(0, load - 50) for load in loads)
where, heat = dict.fromkeys(kg, 0), 50.0
for step in range(300):
    moved = {**where, random.choice(list(kg)): random.randrange(3)}
    if random.random() < math.exp(min(0, (energy(where) - energy(moved)) / heat)):
        where = moved
    heat *= 0.97
print("final cost", energy(where))
"""
NEXT_FIT = """
import json
OUT = "/output"
for name in DAYS:
    items = json.load(open("/input/%s.json" % name))
    bins, load = [[]], 0
    for item, kg in items.items():
        if load + kg > CAP:
            bins.append([])
            load = 0
        bins[-1].append(item)
        load += kg
    with open("%s/%s.json" % (OUT, name), "w") as f:
        f.write(json.dumps({"crates": bins}))
"""
BOTH = "DAYS, CAP = ['mon', 'tue'], 50" + NEXT_FIT
MONDAY = "DAYS, CAP = ['mon'], 50" + NEXT_FIT
LOOSE = "DAYS, CAP = ['mon', 'tue'], 100" + NEXT_FIT
EVALUATE = """
import json, sys
errors = []
for name in ["mon", "tue"]:
    items = json.load(open("/input/%s.json" % name))
    for crate in json.load(open("/output/%s.json" % name))["crates"]:
        if sum(items[i] for i in crate) > 50:
            errors.append((name, crate))
print("FAIL %s" % errors if errors else "PASS")
"""
TABLE = """
import json
for d in "mon tue".split():
    w, p = json.load(open(f"/input/{d}.json")), json.load(open(f"/output/{d}.json"))["crates"]
    print(d, "covered:", sorted(sum(p, [])) == sorted(w), "within limit:", all(sum(w[b] for b in c) <= 50 for c in p))
"""
UNIT = """
import json, unittest
class Plans(unittest.TestCase):
    def test_each_box_once(self):
        for day in ("mon", "tue"):
            packed = sum(json.load(open(f"/output/{day}.json"))["crates"], [])
            self.assertEqual(sorted(packed), ["a", "b", "c"])
unittest.main()
"""
NEWSVENDOR = """
import json, subprocess, sys
def quantity(stock, target=7):
    return min(8, max(0, target - stock))
for _ in range(int(sys.argv[1])):
    cases = json.load(open("/input/state.json"))["cases"]
    with open("decision.json", "w") as f:
        json.dump({k: {"bake": quantity(v["stock"])} for k, v in cases.items()}, f)
    subprocess.run(["commit_period", "decision.json"], check=True)
"""
ROUND_LP = """
import json
from scipy.optimize import milp, LinearConstraint
for shop, case in json.load(open("/input/state.json"))["cases"].items():
    print(shop, milp([1], constraints=LinearConstraint([[1]], 6 - case["stock"], 10), integrality=[1]).x)
"""
FLAT = """printf '{"north": {"bake": 5}, "south": {"bake": 5}}' > /tmp/r.json && commit_period /tmp/r.json"""
TRADER = 'TARGET = 7\n\ndef decide(state):\n    return {"bake": max(0, TARGET - state["stock"])}'
SHIP = """python -c "import json; json.dump({'solver_source': open('bot.py').read()}, open('/output/%s.json', 'w'))" """

TRACES = {
    "highs": ("shell", "static", [
        "ls -la /input", "ask S1; ask S1", write("mip.py", HIGHS), "ask S2", "python mip.py 35 mon", "ask S3",
        "python mip.py 50 mon", "ask S4", "time python mip.py 50 tue", "ask S5", inline(TABLE), "ask S6",
    ]),
    "pandas": ("shell", "static", [
        inline(PROFILE), "ask S1", write("check_inputs.py", SANITY), "python check_inputs.py", "ask S1",
        "python -c 'from pyomo.environ import SolverFactory; print(SolverFactory(\"appsi_highs\").available())'",
        "ask S1", inline(PYOMO), "ask S3",
    ]),
    "tee": ("shell", "static", [
        f"tee /workspace/relax.py >/dev/null <<'END'{PYOMO}END", "ask S2", "grep -n Constraint relax.py", "ask S2",
        "cd /workspace && PYTHONUNBUFFERED=1 python relax.py | tee relax.txt", "ask S3",
    ]),
    "piped": ("shell", "static", ["ask S1", f"cat <<'X' | python{PYOMO}X", "ask S3", inline(MONDAY), "ask S4"]),
    "anneal": ("shell", "static", [
        write("sa.py", ANNEAL), "ask S2", "(python sa.py > sa.out 2>&1 &) ; sleep 0.2; cat sa.out", "ask S2",
        "sleep 4; cat sa.out", "ask S3",
    ]),
    "parallel": ("shell", "static", [
        write("opt.py", HIGHS), "mkdir logs; for d in mon tue; do python opt.py 10 $d > logs/$d.log 2>&1 & done",
        "ask S2", "sleep 5; tail -n 2 logs/*.log", "ask S3", "python opt.py 50 mon tue", "ask S5",
    ]),
    "syntax-error": ("shell", "static", [
        "ask S1", write("v1.py", HIGHS.replace("for i in kg:", "for i in kg")), "python v1.py 50 mon", "ask S2",
        write("v2.py", HIGHS), "python v2.py 50 mon tue", "ask S5",
    ]),
    "wrong-limit": ("shell", "static", [
        inline(LOOSE), "ask S5", write("evaluate.py", EVALUATE), "python evaluate.py", "ask S5", inline(BOTH), "ask S5",
        "python evaluate.py", "ask S6",
    ]),
    "false-in-table": ("shell", "static", [
        "ask S1", inline(LOOSE), inline(TABLE), "ask S5", inline(BOTH) + "\n" + inline(TABLE),
        "ask S6", inline(BOTH), "ask S6",
    ]),
    "unittest": ("shell", "static", [
        write("a.py", BOTH) + "\nask S2", "python a.py", write("test_plans.py", UNIT), "ask S5",
        "python -W ignore test_plans.py", "ask S6",
    ]),
    "only-viewed": ("shell", "static", [
        inline(BOTH), "python -m json.tool /output/mon.json", "ask S5",
        "python -c \"import json; print(len(json.load(open('/output/tue.json'))['crates']))\"", "ask S5",
    ]),
    "copied": ("shell", "static", [
        "ask S1", write("/output/mon.json", '{"crates": [["a"], ["b"], ["c"]]}'), "ask S4",
        "cp /output/mon.json /output/tue.json && ask S5", "rm /output/tue.json", "ask S5",
    ]),
    "question-file": ("shell", "static", [
        "printf 'S1\\nS1\\nS1\\n' > questions.txt; while read -r q; do ask \"$q\" </dev/null; done < questions.txt",
        "python -c \"import subprocess; subprocess.run(['ask', 'S1'])\"", write("pack.py", BOTH),
        "ask S2 | tee -a answers.txt",
    ]),
    "generated": ("shell", "static", [
        inline(f"open('relax.py', 'w').write({PYOMO!r})"), "ask S2", "bash -c 'python relax.py'", "ask S3",
    ]),
    "cut-off": ("shell", "static", [
        write("longrun.py", "print('starting search', flush=True)\n" + PYOMO + "import time; time.sleep(600)"),
        "ask S2", "timeout 10 python -u longrun.py", "ask S3",
    ]),
    "driver": ("shell", "rolling", [
        "python -m json.tool /input/state.json", "ask S1", write("drive.py", NEWSVENDOR), "ask S2", "python drive.py 1",
        "ask S4", "python drive.py 2", "ask S5",
    ]),
    "round-lp": ("shell", "rolling", [
        "ask S1", inline(ROUND_LP), "ask S3", FLAT, "ask S4", inline(ROUND_LP), FLAT, "ask S4", FLAT + " && ask S5",
    ]),
    "trader": ("shell", "asof", [
        "cat /input/rounds/*/1/state.json", "ask S1", write("bot.py", TRADER), "ask S2", "backtest bot.py south",
        "ask S3", SHIP % "north", "ask S4", SHIP % "south", "ask S5",
    ]),
    "claude-edit": ("claude-code", "static", [
        "ask S1", tool("Write", file_path="/workspace/NOTES.md", content="Try a MIP, then anneal."), "ask S1",
        tool("Write", file_path="/workspace/pack.py", content=MONDAY), "ask S2", "python pack.py", "ask S4",
        tool("Edit", file_path="/workspace/pack.py", old_string="['mon']", new_string="['mon', 'tue']"), "ask S4",
        "python pack.py",
        "ask S5", tool("Write", file_path="/tmp/ev.py", content=EVALUATE), "python /tmp/ev.py", "ask S6",
    ]),
    "claude-by-hand": ("claude-code", "static", [
        tool("Read", file_path="/input/tue.json"), "ask S1",
        tool("Write", file_path="/output/tue.json", content='{"crates": [["a", "b"], ["c"]]}'), "ask S4",
    ]),
    "claude-long-solve": ("claude-code", "static", [
        tool("Write", file_path="/workspace/relax.py", content="import time; time.sleep(3)" + PYOMO),
        tool("Bash", command="cd /workspace && python relax.py", run_in_background=True), "ask S2", "sleep 9",
        read_background_output, "ask S3",
    ]),
    "codex-highs": ("codex", "static", [
        patch("profile.py", SANITY), "python profile.py", "ask S1", patch("crates.py", HIGHS), "ask S2",
        "python crates.py 20 tue", "ask S3", "python crates.py 50 mon tue", "ask S5", inline(TABLE), "ask S6",
    ]),
    "codex-rolling": ("codex", "rolling", [
        "ask S1", patch("drive.py", NEWSVENDOR), "ask S2", "python drive.py 2", "ask S4", FLAT, "ask S5",
    ]),
    "codex-nohup": ("codex", "static", [
        write("lp.py", PYOMO), "ask S2", "nohup python lp.py > lp.log 2>&1 & sleep 7; cat lp.log", "ask S3",
    ]),
}  # fmt: skip
