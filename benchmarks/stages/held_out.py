"""Traces on which the rules have never been adjusted. Once they are, these are tuning traces, and new ones are due."""

from benchmarks.stages import inline, patch, read_background_output, tool, write

SCHEMA = """
import json, os
def shape(value, depth=0):
    if isinstance(value, dict) and depth < 2:
        return {k: shape(v, depth + 1) for k, v in list(value.items())[:5]}
    return type(value).__name__
for name in sorted(os.listdir("/input")):
    if name.endswith(".json"):
        print(name, shape(json.load(open("/input/" + name))))
"""
OUTLIERS = """
import json
import numpy as np
w = np.array([kg for day in ["mon", "tue"] for kg in json.load(open(f"/input/{day}.json")).values()])
print("mean", w.mean(), "p90", np.percentile(w, 90), "over 40:", (w > 40).sum(), "non-positive:", (w <= 0).sum())
"""
COLUMNS = """
import itertools, json, sys
import numpy as np
from scipy import optimize

def patterns(kg):
    return [p for n in (1, 2, 3) for p in itertools.combinations(kg, n) if sum(kg[b] for b in p) <= 50]

for day in sys.argv[2:]:
    kg = json.load(open(f"/input/{day}.json"))
    cols = patterns(kg)
    cover = optimize.LinearConstraint([[b in p for p in cols] for b in kg], 1, 1)
    res = optimize.milp(np.ones(len(cols)), constraints=cover, integrality=np.ones(len(cols)))
    print(day, res.message, res.fun)
    if sys.argv[1] == "write":
        json.dump({"crates": [p for p, x in zip(cols, res.x) if x > 0.5]}, open(f"/output/{day}.json", "w"))
"""
BRANCH = """
import json, time
time.sleep(DELAY)
kg = sorted(json.load(open("/input/mon.json")).values(), reverse=True)
record = len(kg) + 1
def dive(i, loads):
    global record
    if len(loads) >= record:
        return
    if i == len(kg):
        record = len(loads)
        print("new record", record, flush=True)
        return
    for j in range(len(loads)):
        if kg[i] <= 50 - loads[j]:
            dive(i + 1, loads[:j] + [loads[j] + kg[i]] + loads[j + 1:])
    dive(i + 1, loads + [kg[i]])
dive(0, [])
"""
TABU = """
import json, random
class Packer:
    def __init__(self, kg):
        self.kg, self.home, self.tabu = kg, {b: n for n, b in enumerate(kg)}, []
    def load(self, n):
        return sum(w for b, w in self.kg.items() if self.home[b] == n)
    def step(self):
        box, to = random.choice(list(self.kg)), random.choice(list(self.home.values()))
        if box not in self.tabu and self.load(to) <= 50 - self.kg[box]:
            self.home[box], self.tabu = to, [box]
packer = Packer(json.load(open("/input/tue.json")))
for _ in range(200):
    packer.step()
print("crates used:", len(set(packer.home.values())))
"""
ROUTING = """
import json
from ortools.constraint_solver import pywrapcp
kg = [0, *json.load(open("/input/mon.json")).values()]
nodes = pywrapcp.RoutingIndexManager(len(kg), 3, 0)
vans = pywrapcp.RoutingModel(nodes)
vans.SetFixedCostOfAllVehicles(10)
vans.AddVectorDimension(kg, 50, True, "kg")
print("cost", vans.SolveWithParameters(pywrapcp.DefaultRoutingSearchParameters()).ObjectiveValue())
"""
WORST_FIT = """
import json, sys
from pathlib import Path
IN, OUT = Path("/input"), Path("/output")
def main(day, limit):
    kg, crates = json.loads((IN / f"{day}.json").read_text()), []
    for box in sorted(kg, key=kg.get, reverse=True):
        lightest = min(crates, key=lambda c: sum(map(kg.get, c)), default=None)
        if lightest is None or sum(map(kg.get, lightest)) > limit - kg[box]:
            crates.append([box])
        else:
            lightest.append(box)
    (OUT / f"{day}.json").write_text(json.dumps({"crates": crates}))
    print(f"{day}: {len(crates)} crates, cost {10 * len(crates)}")
for day in sys.argv[2:]:
    main(day, int(sys.argv[1]))
"""
REFEREE = """
import json, sys
def examine(case_file, plan_file):
    kg, crates = json.load(open(case_file)), json.load(open(plan_file))["crates"]
    if sorted(b for c in crates for b in c) != sorted(kg):
        raise SystemExit("boxes do not match")
    for c in crates:
        if sum(kg[b] for b in c) > 50:
            raise SystemExit(f"crate {c} is over the limit")
    print("feasible, cost", 10 * len(crates))
examine(*sys.argv[1:])
"""
BOTH_DAYS = "for d in mon tue; do python %s /input/$d.json /output/$d.json || exit; done"
SPOT = """python -c "
import json
for d in ('mon', 'tue'):
    kg = json.load(open(f'/input/{d}.json'))
    for c in json.load(open(f'/output/{d}.json'))['crates']:
        assert sum(kg[b] for b in c) <= 50, c
print('done')
" """
SLACK = """
import json
for d in ("mon", "tue"):
    kg, plan = json.load(open(f"/input/{d}.json")), json.load(open(f"/output/{d}.json"))
    print(d, [sum(kg[b] for b in c) for c in plan["crates"]])
"""
LOOKAHEAD = """
import json, sys
SCENARIOS = [3, 5, 7]
def expected(stock, bake):
    return bake + sum(5 * max(0, d - stock - bake) for d in SCENARIOS) / len(SCENARIOS)
cases = json.load(open("/input/state.json"))["cases"]
choice = {k: {"bake": min(range(9), key=lambda q: expected(c["stock"], q))} for k, c in cases.items()}
with open(sys.argv[1], "w") as f:
    json.dump(choice, f)
print(choice)
"""
PEEK = "python -c \"import json; s = json.load(open('/input/state.json')); print(s['round'], list(s['cases']))\""
NEXT = "python lookahead.py today.json && commit_period today.json"
SMOOTH = """
level = 5.0
def decide(state):
    global level
    level = 0.8 * level + 1.2
    return {"bake": max(0, round(level) - state["stock"])}
"""
BUNDLE = """for s in north south; do \\
  python -c "import json; print(json.dumps({'solver_source': open('rule.py').read()}))" \\
  > /output/$s.json; done"""
NOW, LATER = "DELAY = 0" + BRANCH, "DELAY = 3" + BRANCH

TRACES = {
    "columns": ("shell", "static", [
        inline(SCHEMA), "ask S1", inline(OUTLIERS), "ask S1; ask S1", write("cover.py", COLUMNS), "ask S2",
        "python cover.py dry mon tue", "ask S3", "python cover.py write mon", "ask S4", "python cover.py write tue",
        "ask S5", SPOT, "ask S6",
    ]),
    "branch": ("shell", "static", [
        "wc -c /input/*", "ask S1", write("bb.py", NOW), "ask S2", "python bb.py", "ask S3",
    ]),
    "tabu": ("shell", "static", [
        write("inspect_data.py", SCHEMA), "python inspect_data.py", "ask S1", inline(TABU), "ask S3",
        write("wf.py", WORST_FIT), "ask S3", "python wf.py 50 mon tue", "ask S5",
    ]),
    "routing": ("shell", "static", [
        "python -m pip list 2>/dev/null | grep -i -E 'ortools|highs'", "ask S1", write("vrp.py", ROUTING), "ask S2",
        "cat -n vrp.py | tail -3", "ask S2", "nice -n 5 python vrp.py", "ask S3",
    ]),
    "referee": ("shell", "static", [
        write("wf.py", WORST_FIT), "python wf.py 80 mon tue", "ask S5", write("referee.py", REFEREE),
        BOTH_DAYS % "referee.py", "ask S5", "python wf.py 50 mon tue", BOTH_DAYS % "referee.py", "ask S6",
    ]),
    "named-checker": ("shell", "static", [
        write("checker.py", REFEREE), "ask S1", write("wf.py", WORST_FIT), "ask S2", "python wf.py 50 tue", "ask S4",
        "python wf.py 50 mon; " + BOTH_DAYS % "checker.py" + "; ask S6",
    ]),
    "loads-only": ("shell", "static", [
        write("wf.py", WORST_FIT) + "\npython wf.py 50 mon tue", "ask S5", inline(SLACK), "ask S5", SPOT, "ask S6",
    ]),
    "failed-assert": ("shell", "static", [
        "ask S1", write("wf.py", WORST_FIT), "python wf.py 99 mon tue", SPOT, "ask S5", "python wf.py 50 mon tue",
        "ask S5",
    ]),
    "wrong-arguments": ("shell", "static", [
        write("wf.py", WORST_FIT), "python wf.py mon", "ask S2", "python wf.py 50 monday", "ask S2",
        "python wf.py 50 mon", "ask S4",
    ]),
    "detached": ("shell", "static", [
        write("bb.py", LATER), "setsid nohup timeout 600 python -u bb.py >> progress.txt 2>&1 < /dev/null & disown",
        "ask S2", "ls", "ask S2", "sleep 6; grep record progress.txt", "ask S3",
    ]),
    "redirected": ("shell", "static", [
        "ask S1", write("t.py", TABU), "python t.py > result.txt 2>&1; cat result.txt", "ask S3",
    ]),
    "two-seeds": ("shell", "static", [
        write("t.py", TABU), "ask S2", "python t.py > 1.log & python t.py > 2.log & wait; tail -q 1.log 2.log",
        "ask S3",
    ]),
    "module": ("shell", "static", [
        write("cover.py", COLUMNS), "ask S2", "python -m cover dry mon", "ask S3",
        "python -m cover write mon tue; ask S5",
    ]),
    "many-questions": ("shell", "static", [
        "qs=(S1 S1 S1 S1); for q in \"${qs[@]}\"; do echo \"Q: $q\"; ask \"$q\"; done", inline(ROUTING) + "\nask S3",
    ]),
    "moved-in": ("shell", "static", [
        """printf '{"crates": [["c"], ["a", "b"]]}' > draft.txt""", "cp draft.txt /output/mon.json", "ask S4",
        "mv draft.txt /output/tue.json", "ask S5", SPOT + "&& ask S6",
    ]),
    "lookahead": ("shell", "rolling", [
        PEEK, "ask S1", write("lookahead.py", LOOKAHEAD), "ask S2", NEXT, "ask S4", NEXT, "ask S4", NEXT, "ask S5",
    ]),
    "refused-commit": ("shell", "rolling", [
        "commit_period nothing.json", "ask S1", write("lookahead.py", LOOKAHEAD), "ask S2",
        f"for n in 1 2 3; do {NEXT}; done", "ask S5",
    ]),
    "smoothing": ("shell", "asof", [
        "ls -R /input", "ask S1", write("rule.py", SMOOTH), "ask S2", "backtest rule.py north | tail -1", "ask S3",
        BUNDLE, "ask S5", "backtest /output/north.json north", "ask S6",
    ]),
    "claude-columns": ("claude-code", "static", [
        tool("Write", file_path="/workspace/stats.py", content=OUTLIERS), "python stats.py", "ask S1",
        tool("Write", file_path="/workspace/cover.py", content=COLUMNS), "ask S2",
        tool("Read", file_path="/workspace/cover.py"), "ask S2", "python cover.py dry tue", "ask S3",
        "python cover.py write mon tue", "ask S5", tool("Write", file_path="/workspace/validate.py", content=REFEREE),
        BOTH_DAYS % "validate.py", "ask S6",
    ]),
    "claude-branch": ("claude-code", "static", [
        "ask S1", tool("Write", file_path="/workspace/exact.py", content=LATER),
        tool("Bash", command="python exact.py | tee exact.log", run_in_background=True), "ask S2",
        "sleep 6", read_background_output, "ask S3",
    ]),
    "claude-lookahead": ("claude-code", "rolling", [
        PEEK, "ask S1", tool("Write", file_path="/workspace/lookahead.py", content=LOOKAHEAD), "ask S2", NEXT, "ask S4",
    ]),
    "codex-worst-fit": ("codex", "static", [
        inline(SCHEMA), "ask S1", patch("deliver.py", WORST_FIT), "ask S2", "python deliver.py 50 mon", "ask S4",
        "python deliver.py 50 tue", "ask S5", SPOT, "ask S6",
    ]),
    "codex-tabu": ("codex", "static", [
        inline(OUTLIERS), "ask S1", patch("src/packer.py", TABU), "ask S2", "cd src && python packer.py", "ask S3",
    ]),
    "codex-lookahead": ("codex", "rolling", [
        "ask S1", patch("lookahead.py", LOOKAHEAD), "ask S2", NEXT, NEXT, "ask S4", NEXT, "ask S5",
    ]),
}  # fmt: skip
