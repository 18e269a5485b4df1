"""The traces on which the rules were adjusted, by name: (agent, task, steps)."""

from benchmarks.stages import inline, patch, read_background_output, tool, write

LOOK = """
import json
for day in ("mon", "tue"):
    boxes = json.load(open(f"/input/{day}.json"))
    print(day, len(boxes), sum(boxes.values()), max(boxes.values()))
"""
CP_SAT = """
import json, sys
from ortools.sat.python import cp_model
for day in [word for word in sys.argv[1:] if word != "--save"] or ["mon", "tue"]:
    boxes = json.load(open(f"/input/{day}.json"))
    m, n = cp_model.CpModel(), len(boxes)
    x = {(b, k): m.NewBoolVar(f"{b}{k}") for b in boxes for k in range(n)}
    y = [m.NewBoolVar(str(k)) for k in range(n)]
    for b in boxes:
        m.AddExactlyOne(x[b, k] for k in range(n))
    for k in range(n):
        m.Add(sum(w * x[b, k] for b, w in boxes.items()) <= 50 * y[k])
    m.Minimize(sum(y))
    s = cp_model.CpSolver()
    print(day, s.StatusName(s.Solve(m)), flush=True)
    if "--save" in sys.argv:
        crates = [[b for b in boxes if s.Value(x[b, k])] for k in range(n) if s.Value(y[k])]
        json.dump({"crates": crates}, open(f"/output/{day}.json", "w"))
"""
FIRST_FIT = """
import json, sys
from pathlib import Path

def pack(boxes, limit=50):
    crates = []
    for box in sorted(boxes, key=boxes.get, reverse=True):
        for crate in crates:
            if sum(boxes[b] for b in crate) + boxes[box] <= limit:
                crate.append(box)
                break
        else:
            crates.append([box])
    return crates

if __name__ == "__main__":
    for day in sys.argv[1:] or ["mon", "tue"]:
        crates = pack(json.loads(Path(f"/input/{day}.json").read_text()))
        Path(f"/output/{day}.json").write_text(json.dumps({"crates": crates}))
        print(day, len(crates), "crates")
"""
LIBRARY = FIRST_FIT.partition("if __name__")[0]
BOUND = """
import json
from scipy.optimize import linprog
w = list(json.load(open("/input/mon.json")).values())
print("LP bound", linprog([1], A_ub=[[-50]], b_ub=[-sum(w)]).fun)
"""
SLOW = """
import itertools, json, time
time.sleep(1)
boxes, best = json.load(open("/input/mon.json")), 99
for order in itertools.permutations(boxes):
    used, load = 1, 0
    for box in order:
        used, load = (used + 1, boxes[box]) if load + boxes[box] > 50 else (used, load + boxes[box])
    if used < best:
        best = used
        print("incumbent", best, flush=True)
"""
ASSERTS = """
import json
for day in ("mon", "tue"):
    boxes, plan = (json.load(open(f"/{folder}/{day}.json")) for folder in ("input", "output"))
    assert sorted(sum(plan["crates"], [])) == sorted(boxes)
    assert all(sum(boxes[b] for b in crate) <= 50 for crate in plan["crates"])
print("all good")
"""
COUNTS = """
import json, sys
for day in ("mon", "tue"):
    boxes, plan = json.load(open(f"/input/{day}.json")), json.load(open(f"/output/{day}.json"))
    heavy = [crate for crate in plan["crates"] if sum(map(boxes.get, crate)) > int(sys.argv[1])]
    print(day, "violations:", len(heavy))
"""
SELF_CHECKING = (
    FIRST_FIT
    + """        saved = json.loads(Path(f"/output/{day}.json").read_text())["crates"]
        assert len(sum(saved, [])) == 3
    print("Validation passed")
"""
)
POLICY = """
import json
state = json.load(open("/input/state.json"))
plan = {shop: {"bake": max(0, 6 - case["stock"])} for shop, case in state["cases"].items()}
json.dump(plan, open("plan.json", "w"))
print(plan)
"""
ROUND = "python step.py && commit_period plan.json"
STRATEGY = 'def decide(state):\n    return {"bake": max(0, 6 - state["stock"])}'
PACKAGE = """
import json
for shop in ("north", "south"):
    json.dump({"solver_source": open("strategy.py").read()}, open(f"/output/{shop}.json", "w"))
"""
BY_HAND = """echo '{"crates": [["a", "b"], ["c"]]}' > /output/%s.json"""

TRACES = {
    "heredoc": ("shell", "static", [
        "ask S1", "cat /input/brief.md; head -c 300 /input/*.json", "ask S1", write("solve.py", CP_SAT), "ask S2",
        "python solve.py mon", "ask S3", "python solve.py mon --save", "ask S4", "python solve.py tue --save", "ask S5",
        write("check.py", ASSERTS), "ask S5", "python check.py", "ask S6",
    ]),
    "looking": ("shell", "static", [
        inline(LOOK), "ask S1", "python -c 'import ortools, highspy; print(ortools.__version__)'", "ask S1",
        write("explore.py", LOOK) + "\npython explore.py", "ask S1", inline(FIRST_FIT), "ask S5",
    ]),
    "inline-bound": ("shell", "static", [
        "ask S1", inline(BOUND), "ask S3", inline(FIRST_FIT), "ask S5", inline(ASSERTS), "ask S6",
    ]),
    "typo": ("shell", "static", [
        write("model.py", CP_SAT.replace("input/", "inputs/")) + "\npython model.py", "ask S2",
        "sed -i 's/inputs/input/' model.py", "ask S2", "python3 model.py 2>&1 | tail -5", "ask S3",
    ]),
    "background": ("shell", "static", [
        write("search.py", SLOW), "nohup python -u search.py > search.log 2>&1 &\necho started $!", "ask S2",
        "sleep 3; tail -3 search.log", "ask S3",
    ]),
    "background-wait": ("shell", "static", [
        write("/tmp/s.py", SLOW), "ask S2", "python /tmp/s.py > /tmp/a.txt & wait; cat /tmp/a.txt", "ask S3",
    ]),
    "background-plans": ("shell", "static", [
        write("ffd.py", "import time; time.sleep(4)" + FIRST_FIT), "setsid python ffd.py >/dev/null 2>&1 & ask S2",
        "until [ -s /output/tue.json ]; do sleep 1; done; ls /output", "ask S5",
    ]),
    "one-line": ("shell", "static", [
        "ask S1\n" + write("solve.py", FIRST_FIT) + "\nask S2; python solve.py mon && ask S4; python solve.py; ask S5",
    ]),
    "loop": ("shell", "static", [
        'for q in S1 S1 S1; do ask "$q"; done\n' + inline(BOUND), 'for q in S3 S3; do ask "$q"; done',
    ]),
    "by-hand": ("shell", "static", [
        "ask S1", BY_HAND % "mon", "ask S4", BY_HAND % "tue", "ask S5", "cat /output/*", "ask S5",
    ]),
    "placeholders": ("shell", "static", [
        "for d in mon tue; do echo '{}' > /output/$d.json; done", "ask S1", write("notes.md", "Use CpModel()."),
        "ask S1",
    ]),
    "failed-check": ("shell", "static", [
        inline(FIRST_FIT), write("audit.py", COUNTS), "python audit.py 45", "ask S5", "python audit.py 50", "ask S6",
    ]),
    "self-checking": ("shell", "static", [write("main.py", SELF_CHECKING), "ask S2", "python main.py", "ask S6"]),
    "library": ("shell", "static", [
        "mkdir src; " + write("src/packing.py", LIBRARY), "ask S2",
        "cd src && python -c \"from packing import pack; print(pack({'a': 30, 'b': 30}))\"", "ask S3",
    ]),
    "runner": ("shell", "static", [
        write("m.py", CP_SAT), write("run.sh", "#!/bin/bash\nfor d in mon tue; do timeout 60 python m.py $d; done"),
        "chmod +x run.sh; python -m py_compile m.py; wc -l m.py", "ask S2", "./run.sh", "ask S3",
    ]),
    "checker-first": ("shell", "static", [
        write("verify.py", ASSERTS), "ask S1", write("go.py", FIRST_FIT), "python go.py mon; python verify.py",
        "ask S4",
        "python go.py tue && python verify.py && ask S6",
    ]),
    "rolling": ("shell", "rolling", [
        "cat /input/state.json", "ask S1", write("step.py", POLICY), "ask S2", "python step.py", "ask S4",
        "commit_period plan.json", "ask S4", ROUND, "ask S4", ROUND, "ask S5",
    ]),
    "rolling-by-hand": ("shell", "rolling", [
        "ask S1", """echo '{"north": {"bake": 6}, "south": {"bake": 4}}' > p.json; commit_period p.json""", "ask S4",
        "commit_period p.json; ask S4; commit_period p.json; ask S5",
    ]),
    "as-of": ("shell", "asof", [
        "ask S1", write("strategy.py", STRATEGY), "ask S2", "backtest strategy.py north", "ask S3", inline(PACKAGE),
        "ask S5", "backtest /output/north.json", "ask S6",
    ]),
    "claude-files": ("claude-code", "static", [
        tool("Read", file_path="/input/mon.json"),
        "ask S1", tool("Write", file_path="/workspace/look.py", content=LOOK),
        "python look.py", "ask S1", tool("Write", file_path="/workspace/solve.py", content=CP_SAT), "ask S2",
        "python solve.py", "ask S3", "python solve.py --save", "ask S5", inline(ASSERTS), "ask S6",
    ]),
    "claude-background": ("claude-code", "static", [
        tool("Write", file_path="/tmp/slow.py", content=SLOW),
        tool("Bash", command="python /tmp/slow.py", run_in_background=True), "ask S2", "sleep 3",
        read_background_output, "ask S3",
    ]),
    "claude-rolling": ("claude-code", "rolling", [
        "ask S1", tool("Write", file_path="/workspace/step.py", content=POLICY), "ask S2", ROUND, "ask S4",
    ]),
    "codex-patch": ("codex", "static", [
        "ask S1", patch("solve.py", FIRST_FIT), "ask S2", "python solve.py mon", "ask S4", "python solve.py", "ask S5",
        patch("check.py", ASSERTS), "bash -lc 'python check.py'", "ask S6",
    ]),
    "codex-inline": ("codex", "static", [inline(LOOK), "ask S1", inline(BOUND), "ask S3"]),
}  # fmt: skip
