"""Small tasks of our own in the shapes of the public benchmark's."""

import json

PROGRAM = "problem/input/program"
MANIFEST = 'schema_version = "1"\n[task]\nname = "x"\ntype = "{}"\nobjective_direction = "minimize"\n'
WEIGHT = {"fact_id": "crate.weight", "answer_units": ["At most 50 kg."], "rule_anchor": {"verifier_rule_ids": ["H2"]}}

# The crates of tests/support.py: 10 a crate, and two crates are the best for both cases.
STATIC = {
    "task.toml": MANIFEST.format("static") + '[reference.objectives]\n"mon" = 20\n"tue" = 20\n',
    "problem/brief.md": "Pack the boxes.\n",
    "problem/input/testdata/mon.json": '{"a": 30, "b": 20, "c": 40}',
    "problem/input/testdata/tue.json": '{"a": 25, "b": 25, "c": 45}',
    f"{PROGRAM}/_reading.py": "import json\ndef read(path):\n    return json.load(open(path))\n",
    f"{PROGRAM}/verifier.py": """\
from _reading import read
def verify(input_file, output_file):
    boxes, crates = read(input_file), read(output_file)["crates"]
    print("ORLE_JUDGMENT=noise", flush=True)
    if sorted(sum(crates, [])) != sorted(boxes):
        return False, "[HARD] a box is missing"
    heavy = [f"[H2] crate {n} is heavy" for n, crate in enumerate(crates, 1) if sum(map(boxes.get, crate)) > 50]
    return not heavy, "; ".join(heavy)
""",
    f"{PROGRAM}/evaluator.py": """\
from _reading import read
def evaluate(input_file, output_file):
    return 10 * len(read(output_file)["crates"])
""",
    "simulator/simulator_config.yaml": "interaction_environment:\n  ledger_path: interaction/ledger.json\n",
    "simulator/interaction/ledger.json": json.dumps({"facts": [WEIGHT]}),
}

# Send a van of any size each round. The cost is the sum of the sizes, and each must hold its round's load.
ROLLING = {
    "task.toml": MANIFEST.format("rolling"),
    "problem/input/testdata/mon.json": None,
    "problem/input/testdata/tue.json": None,
    "problem/input/testdata/01.json": '{"original": "unpublished"}',
    f"{PROGRAM}/verifier.py": """\
from _reading import read
from _loads import LOADS
def verify(input_file, output_file):
    assert "original" in read(input_file)
    return all(size >= load for size, load in zip(read(output_file)["sizes"], LOADS, strict=True)), "a van is small"
""",
    f"{PROGRAM}/evaluator.py": """\
from _reading import read
def evaluate(input_file, output_file):
    return sum(read(output_file)["sizes"])
""",
}

GROCERY = ROLLING | {
    "public/input/order_confirmations.csv": "load\n3\n515151\n4\n",
    "public/rolling_input/depot.csv": "depot\nharbour\n",
    "simulator/simulator_config.yaml": "case_id: vans\ninput_mount: /data_readonly/23_vans\nquery_data: null\n",
    f"{PROGRAM}/_loads.py": """\
from pathlib import Path
paths = (folder / "public/input/order_confirmations.csv" for folder in Path(__file__).resolve().parents)
LOADS = list(map(int, next(filter(Path.exists, paths)).read_text().split()[1:]))
""",
    f"{PROGRAM}/_grocery_rolling.py": """\
from _loads import LOADS
class RollingEpisode:
    total_epochs = 3
    def __init__(self, program_dir): self.epoch = 0
    @property
    def complete(self): return self.epoch >= 3
    def context(self): return {"epoch": self.epoch}
    def release(self): self.epoch += 1
    def window(self): return [{"demand": LOADS[self.epoch], "private": "unpublished"}]
    def window_spec(self):
        mount = "/data_readonly/grocery_window"
        return {"filename": "orders.csv", "key": "order_window_file", "mount": mount, "fields": ["demand"]}
    def finalize_locked_submissions(self, parsed, raw): return {"sizes": [plan["size"] for plan in parsed]}
""",
}

BIKE_EPISODE = """\
import json
from _loads import LOADS
def rows(epochs): return [{"datetime": t, "station": "s", "demand": LOADS[t], "demand_in_reference": 1} for t in epochs]
class RollingEpisode:
    def __init__(self, program_dir): self.epoch, self.sent = 0, 0
    def context(self): return {"epoch": self.epoch, "sent": self.sent, "window_file": "/elsewhere.csv"}
    def release(self): self.epoch += 1
    def release_submission(self, payload):
        self.sent += 1
        json.loads(payload)["size"]
        self.epoch += 1
    def finalize_submissions(self, parsed): return {"sizes": [plan["size"] for plan in parsed]}
"""
BIKES = ROLLING | {  # The loads are 1 to 8, so the expert's score is 36.
    "public/input/task_policy.yaml": "vans: 1\n",
    "public/input/visibility_manifest.json": "{}",
    f"{PROGRAM}/_loads.py": """\
from pathlib import Path
LOADS = list(map(int, Path(__file__).with_name("_sharedbike_reference_stations.csv").read_text().split()[1:]))
""",
    f"{PROGRAM}/_expert_objective_reference.json": json.dumps(
        {"epochs": [{"primary_objective": t + 1} for t in range(8)]}
    ),
    f"{PROGRAM}/_sharedbike_rolling.py": BIKE_EPISODE + "    def window(self): return rows([self.epoch])\n",
}
SHARED = {
    **{f"common/{name}.csv": "open\n" for name in ("station_catalog", "inventory_anchor", "operator_events")},
    **{f"reference/_sharedbike_reference_{name}.csv": "unpublished\n" for name in ("routes", "penalties")},
    "reference/_sharedbike_reference_stations.csv": "unpublished\n1\n2\n3\n4\n5\n6\n7\n8\n",
    **{f"observations/{mode}.parquet": f"PAR1 {mode}" for mode in ("rolling", "static", "online")},
}

REVIEWED = BIKES | {
    f"{PROGRAM}/_suite_rolling.py": BIKE_EPISODE + "    def observations(self): return rows(range(self.epoch))\n",
    f"{PROGRAM}/_model_review_policy.json": '{"enabled": true, "endpoint": null, "api_key_env": "UNSET"}',
    f"{PROGRAM}/_checks.py": ROLLING[f"{PROGRAM}/verifier.py"],
    f"{PROGRAM}/verifier.py": """\
import base64, json, os, urllib.request
from pathlib import Path
import _checks
from _reading import read
class ModelReviewUnavailable(RuntimeError): pass
def verify(input_file, output_file):
    passed, message = _checks.verify(input_file, output_file)
    policy = read(Path(__file__).with_name("_model_review_policy.json"))
    if not (passed and policy["enabled"]):
        return passed, message
    evidence = read(output_file.replace(".json", ".model_review_evidence.json"))
    groups = evidence["epochs"]["groups"]
    assert base64.b64decode(evidence["output_b64"]) == Path(output_file).read_bytes()
    assert base64.b64decode(*evidence["inputs_b64"]) == Path(input_file).read_bytes()
    assert sorted(epoch for group in groups for epoch in group["epochs"]) == list(range(8))
    for group in groups:
        files = {file["path"]: file["text"] for file in group["files"]}
        shown = {"epochs": group["epochs"], "files": files, "env": dict(os.environ)}
        messages = [{"role": "system", "content": "Review."}, {"role": "user", "content": json.dumps(shown)}]
        body = json.dumps({"model": policy["model"], "messages": messages}).encode()
        request = urllib.request.Request(policy["endpoint"], body, {"Authorization": os.environ[policy["api_key_env"]]})
        answer = json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
        if answer not in ("pass", "fail"):
            raise ModelReviewUnavailable(answer)
        if answer == "fail":
            return False, "the review failed"
    return True, ""
""",
}


def write(folder, files):
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def task(root, name="1_crates", changes={}):
    if "sharedbike" in name:
        write(root / "tasks/sharedbike_shared", SHARED)
    return write(root / "tasks" / name, STATIC | changes)


def send(*sizes):
    return "".join(f"""echo '{{"size": {size}}}' > plan.json; commit_period plan.json\n""" for size in sizes)
