"""Runs the real command line, in a clean environment, on a small task."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from replays.log import LogError, open_log
from sandboxes.cache import cache_folder

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference material is not beside the checkout")

INHERITED = ("PATH", "HOME", "LANG", "SSL_CERT_", "HF_HUB_", "UV_", "PYTHONPYCACHEPREFIX", "ARENA_LOCKS")

# Pack boxes into crates at 10 each. Both references are 2 crates, so a plan with 3 has Q = 2/3.
TASK = {
    "task.toml": """\
direction = "minimize"
verifier = "verifier.py"

[terms]
most_kg = 50

[references]
mon = 20
tue = 20
""",
    "brief.md": "We ship boxes in crates, and crates are dear. Pack each day's boxes.\n",
    "facts.toml": """\
[[facts]]
id = "every-box"
description = "Which boxes must be shipped"
text = "Every box is packed exactly once."
in_brief = true
rules = ["coverage"]

[[facts]]
id = "weight"
description = "How heavy a crate may be"
text = "A crate may weigh at most 50 kg, or the zebrawood slats crack."
rules = ["weight"]

[[facts]]
id = "cost"
description = "What a plan costs"
text = "Each crate costs 10 euros."
objective = ["crates"]

[[facts]]
id = "method"
description = "Which algorithm to use"
text = "First-fit decreasing would do."
owner = "or_expert"
""",
    "verifier.py": """\
import json

RULES = {"coverage": "DEC", "weight": "CON"}


def verify(case, plan, terms):
    boxes = json.loads(case.read_text())
    if sorted(box for crate in plan["crates"] for box in crate) != sorted(boxes):
        yield "coverage", "every box must be packed once"
        return
    for number, crate in enumerate(plan["crates"], 1):
        if sum(boxes[box] for box in crate) > terms["most_kg"]:
            yield "weight", f"crate {number} is too heavy"


def objective(case, plan, terms):
    return 10 * len(plan["crates"])
""",
    "cases/mon.json": '{"a": 30, "b": 20, "c": 40}',
    "cases/tue.json": '{"a": 25, "b": 25, "c": 45}',
}
BEST = '{"crates": [["a", "b"], ["c"]]}'
WASTEFUL = '{"crates": [["a"], ["b"], ["c"]]}'
HEAVY = '{"crates": [["a", "b", "c"]]}'


def deliver(plan):
    """A shell line that writes `plan` for both cases of TASK."""
    return f"echo '{plan}' | tee /output/mon.json > /output/tue.json"


def write_task(folder, changes={}):
    for name, content in (TASK | changes).items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def events(log, kind=None):
    """A log's events of one kind. Their payloads can no longer be read: use `open_log` for those."""
    with open_log(log) as opened:
        return [record.event for record in opened.records(*([kind] if kind else []))]


class Arena:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "run.db"
        self.env = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
        self.env |= {"PYTHONPATH": str(ROOT), "ARENA_CACHE": str(cache_folder())}

    def start(self, *args, env={}):
        argv = [sys.executable, "-m", "arena", *map(str, args)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(argv, cwd=self.folder, env=self.env | env, text=True, **pipes)

    def __call__(self, *args, status=0, env={}):
        """Run a command to its end, and check its exit status and that it showed no traceback."""
        with self.start(*args, env=env) as process:
            try:
                out, err = process.communicate(timeout=900)
            finally:
                process.kill()
        assert (process.returncode, "Traceback (most" in err) == (status, False), out + err
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def run(self, *args, **options):
        """`arena run` into `self.log`. Gives the scores."""
        return self.json("run", *args, "--log", self.log, **options)


def wait_for(log, kind, count=1):
    """Read a live log until it has `count` events of this kind."""
    deadline = time.monotonic() + 600
    while time.monotonic() < deadline:
        with suppress(LogError):
            if len(events(log, kind)) >= count:
                return
        time.sleep(0.02)
    raise TimeoutError(kind)


def descendants(pid):
    found = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += [one for child in map(int, path.read_text().split()) for one in (child, *descendants(child))]
    return found


def assert_all_end(pids):
    def alive(pid):
        with suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"

    deadline = time.monotonic() + 60
    while any(map(alive, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(filter(alive, pids))
