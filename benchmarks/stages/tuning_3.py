"""More traces on which the rules were adjusted. These were the second to be held out."""

from benchmarks.stages import inline, patch, read_background_output, tool, write

SQL = """
import duckdb
print(duckdb.sql("select * from read_json_auto('/input/mon.json')").df().T)
"""
SUMMARY = """
import json
from collections import Counter

def describe(day):
    kg = json.load(open(f"/input/{day}.json"))
    return {"n": len(kg), "sizes": Counter(w // 10 for w in kg.values()), "heaviest": max(kg, key=kg.get)}

for day in ("mon", "tue"):
    print(day, describe(day))
"""
SCIP = '''
"""Bin packing as a MIP."""
import argparse, json, pathlib
from ortools.linear_solver import pywraplp

cli = argparse.ArgumentParser()
cli.add_argument("cases", nargs="+")
cli.add_argument("--dest", default="/workspace")
args = cli.parse_args()
for case in args.cases:
    kg = json.loads(pathlib.Path("/input", f"{case}.json").read_text())
    mip, slots = pywraplp.Solver.CreateSolver("SCIP"), range(len(kg))
    x = {(b, s): mip.BoolVar("") for b in kg for s in slots}
    y = [mip.BoolVar("") for s in slots]
    for b in kg:
        mip.Add(sum(x[b, s] for s in slots) == 1)
    for s in slots:
        mip.Add(sum(kg[b] * x[b, s] for b in kg) <= 50 * y[s])
    mip.Minimize(sum(y))
    print(case, "status", mip.Solve(), "crates", mip.Objective().Value())
    crates = [[b for b in kg if x[b, s].solution_value() > 0.5] for s in slots]
    if args.dest != "none":
        pathlib.Path(args.dest, f"{case}.json").write_text(json.dumps({"crates": [c for c in crates if c]}))
'''
GENETIC = """
import json, random, time
time.sleep(3)
kg = json.load(open("/input/tue.json"))

def decode(order):
    crates = [0]
    for box in order:
        crates += [0] * (crates[-1] > 50 - kg[box])
        crates[-1] += kg[box]
    return len(crates)

population = [random.sample(list(kg), len(kg)) for _ in range(10)]
for generation in range(5):
    population = sorted(population + [random.sample(p, len(p)) for p in population], key=decode)[:10]
    print("generation", generation, "best", decode(population[0]), flush=True)
"""
SUBSETS = """
import json
from functools import cache
from itertools import combinations
kg = json.load(open("/input/mon.json"))

@cache
def fewest(left):
    loads = [c for n in range(1, len(left) + 1) for c in combinations(left, n) if sum(map(kg.get, c)) <= 50]
    return 1 + min(fewest(left - set(c)) for c in loads) if left else 0

print("optimum", fewest(frozenset(kg)))
"""
PAIRING = """
import json, sys
for case in sys.argv[1:]:
    kg = json.load(open("/input/" + case + ".json"))
    queue, crates = sorted(kg, key=kg.get), []
    while queue:
        crate = [queue.pop()]
        while queue and sum(kg[b] for b in crate) + kg[queue[0]] <= 50:
            crate.append(queue.pop(0))
        crates.append(crate)
    with open("/output/" + case + ".json", "w") as handle:
        json.dump({"crates": crates}, handle, indent=1)
    print("wrote", case)
"""
ALONE = """
import json
for case in ("mon", "tue"):
    json.dump({"crates": [[b] for b in json.load(open(f"/input/{case}.json"))]}, open(f"/output/{case}.json", "w"))
"""
VALIDATE = """
import json, pathlib, sys
problems = 0
for path in sorted(pathlib.Path("/output").glob("*.json")):
    kg = json.loads(pathlib.Path("/input", path.name).read_text())
    crates = json.loads(path.read_text())["crates"]
    problems += sum(sum(kg[b] for b in c) > LIMIT for c in crates)
    print(path.stem, "cost", 10 * len(crates))
print(problems, "problems found")
sys.exit(problems > 0)
"""
RECOUNT = """
import json
for c in ["mon", "tue"]:
    s, kg = json.load(open(f"/output/{c}.json")), json.load(open(f"/input/{c}.json"))
    heaviest = max(sum(kg[b] for b in crate) for crate in s["crates"])
    print(c, "OK" if heaviest <= 50 else "OVERWEIGHT", heaviest)
"""
FORECAST = """
import json, statistics
now = json.load(open("/input/state.json"))
answer = {}
for shop, own in now["cases"].items():
    sold = [int(n) for n in open(own["files"]["sold.txt"]).read().split()]
    answer[shop] = {"bake": max(0, round(statistics.mean(sold or [5])) + 1 - own["stock"])}
with open(f"/workspace/round_{now['round']}.json", "w") as f:
    json.dump(answer, f)
"""
SCENARIOS = """
import numpy as np
from scipy.optimize import minimize_scalar
demand = np.random.default_rng(0).poisson(5, 500)
print(minimize_scalar(lambda q: q + 5 * np.maximum(0, demand - q).mean(), bounds=(0, 8)).x)
"""
SIX = """echo '{"north": {"bake": 6}, "south": {"bake": 6}}' > next.json; commit_period next.json"""
BASE_STOCK = 'def decide(state):\n    gap = 8 - state["stock"]\n    return {"bake": gap if gap > 2 else 0}'
WRAP = """
import json
source = open("/workspace/policy.py").read()
for case in ["north", "south"]:
    with open(f"/output/{case}.json", "w") as f:
        json.dump({"solver_source": source}, f)
"""
RETUNE = "text = open('mip.py').read().replace('<= 50', '<= 49')\nopen('mip.py', 'w').write(text)"

TRACES = {
    "scip": ("shell", "static", [
        "cat /input/brief.md", "ask S1", inline(SQL), "ask S1", write("mip.py", SCIP), "ask S2", "python mip.py --help",
        "ask S2", "python mip.py mon --dest none", "ask S3", "python mip.py mon tue --dest /output", "ask S5",
        inline(RECOUNT), "ask S6",
    ]),
    "summary": ("shell", "static", [
        write("eda.py", SUMMARY), "ask S1", "python eda.py", "ask S1", "nproc; free -g; python -V", "ask S1",
        inline(ALONE), "ask S5",
    ]),
    "retuned": ("shell", "static", [
        write("mip.py", SCIP), inline(RETUNE), "ask S2", "python mip.py tue --dest /output", "ask S4", inline(RETUNE),
        "ask S4",
    ]),
    "genetic": ("shell", "static", [
        "ask S1", write("ga.py", GENETIC), "ask S2", "python ga.py >ga.log 2>&1 & echo $! > pid", "pgrep -c python",
        "ask S2", "sleep 6 && tail -n 1 ga.log", "ask S3",
    ]),
    "subsets": ("shell", "static", ["ask S1", inline(SUBSETS), "ask S3", inline(ALONE), "ask S5"]),
    "pairing": ("shell", "static", [
        "ask S1 && ask S1", write("p.py", PAIRING) + "\npython p.py mon", "ask S4", "python p.py tue", "ask S5",
        write("validate.py", "LIMIT = 44" + VALIDATE), "python validate.py", "ask S5",
        "sed -i 's/= 44/= 50/' validate.py && python validate.py", "ask S6",
    ]),
    "xargs": ("shell", "static", [
        write("p.py", PAIRING), "ask S2", "echo mon tue | xargs -n 1 -P 2 python p.py", "ask S5",
        "ls -l /output; head -3 /output/*", "ask S5", inline("LIMIT = 50" + VALIDATE), "ask S6",
    ]),
    "missing-module": ("shell", "static", [
        "python -c 'import gurobipy'; python -c 'import pulp'", "ask S1",
        write("g.py", "import gurobipy as gp\nm = gp.Model()\nx = m.addVar()\nm.optimize()"), "python g.py", "ask S2",
        write("mip.py", SCIP), "python mip.py mon --dest none", "ask S3",
    ]),
    "overweight": ("shell", "static", [
        inline(ALONE), """echo '{"crates": [["a", "b", "c"]]}' > /output/tue.json""", inline(RECOUNT), "ask S5",
        inline(ALONE), "ask S5", inline(RECOUNT), "ask S6",
    ]),
    "pipeline-script": ("shell", "static", [
        write("p.py", PAIRING), write("v.py", "LIMIT = 50" + VALIDATE),
        write("all.sh", "set -e\npython p.py mon tue\npython v.py"), "ask S2", "bash all.sh", "ask S6",
    ]),
    "elsewhere": ("shell", "static", [
        "mkdir -p /tmp/work && cd /tmp/work && " + write("mip.py", SCIP), "ask S2",
        "cd /tmp/work; python ./mip.py mon --dest none 2>&1 | head", "ask S3",
    ]),
    "captured": ("shell", "static", [
        'answer=$(ask S1); echo "$answer"', write("dp.py", SUBSETS), 'echo "reply: $(ask S2)"',
        'result=$(python dp.py); echo "$result"; ask S3',
    ]),
    "killed": ("shell", "static", [
        write("ga.py", GENETIC.replace("sleep(3)", "sleep(300)")), "nohup python ga.py &> out.txt & echo $! > pid",
        "sleep 1; cat out.txt", "ask S2", "kill $(cat pid)", "ask S2", write("p.py", PAIRING), "python p.py tue",
        "ask S4",
    ]),
    "silent-background": ("shell", "static", [
        write("mip.py", "import time; time.sleep(4)" + SCIP), "python mip.py mon --dest /output >/dev/null &", "ask S2",
        "while [ ! -s /output/mon.json ]; do sleep 1; done", "ask S4",
    ]),
    "readme-last": ("shell", "static", [
        "ask S1", inline(ALONE), write("/output/README.md", "All checks passed."), "cat /output/README.md", "ask S5",
    ]),
    "forecast": ("shell", "rolling", [
        "ask S1", write("forecast.py", FORECAST), "ask S2", "python forecast.py && commit_period round_1.json",
        "ask S4", "for r in 2 3; do python forecast.py; commit_period round_$r.json; done", "ask S5",
    ]),
    "scenarios": ("shell", "rolling", [
        "cat /input/north.json", "ask S1", inline(SCENARIOS), "ask S3", SIX, "ask S4", SIX, "ask S4", SIX, "ask S5",
    ]),
    "base-stock": ("shell", "asof", [
        "ask S1", write("policy.py", BASE_STOCK), "ask S2", "backtest policy.py", "ask S3", inline(WRAP), "ask S5",
    ]),
    "claude-scip": ("claude-code", "static", [
        tool("Read", file_path="/input/brief.md"), "ask S1", tool("Write", file_path="/tmp/eda.py", content=SUMMARY),
        "python /tmp/eda.py", "ask S1", tool("Write", file_path="/workspace/lib/mip.py", content=SCIP), "ask S2",
        tool("Edit", file_path="/workspace/lib/mip.py", old_string='"/workspace"', new_string='"/output"'), "ask S2",
        "python lib/mip.py mon", "ask S4", "python lib/mip.py tue", "ask S5", inline(RECOUNT), "ask S6",
    ]),
    "claude-genetic": ("claude-code", "static", [
        tool("Write", file_path="/workspace/evolve.py", content=GENETIC), "ask S2",
        tool("Bash", command="python evolve.py", run_in_background=True), "ask S2", "sleep 6", read_background_output,
        "ask S3",
    ]),
    "claude-rounds": ("claude-code", "rolling", [
        tool("Read", file_path="/input/state.json"), "ask S1", SIX, "ask S4", SIX, SIX, "ask S5",
    ]),
    "codex-pairing": ("codex", "static", [
        "sed -n 1,40p /input/brief.md", "ask S1", patch("tools/pair.py", PAIRING), "ask S2", "python tools/pair.py tue",
        "ask S4", "python tools/pair.py mon", "ask S5", patch("tools/qa.py", "LIMIT = 50" + VALIDATE), "ask S5",
        "python tools/qa.py", "ask S6",
    ]),
    "codex-subsets": ("codex", "static", [
        inline(SUMMARY), "ask S1", patch("exact.py", SUBSETS), "ask S2", "timeout 30s python3 exact.py", "ask S3",
    ]),
    "codex-as-of": ("codex", "asof", [
        "ask S1", patch("policy.py", BASE_STOCK), "ask S2", inline(WRAP), "ask S5", "backtest /output/south.json south",
        "ask S6",
    ]),
}  # fmt: skip
