"""A user's agent that delivers on an easy task, and fails on a hard one in the way that it is told."""

import json
import os
import signal
import sys
import urllib.request
from pathlib import Path

BEST = '{"crates": [["a", "b"], ["c"]]}'
way = sys.argv[1]


def call(*messages):
    body = {"model": "mock", "messages": [{"role": "user", "content": "hello"}, *messages]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode())).read()


hard = "hard" in Path("/input/brief.md").read_text()
if not hard or not way.startswith("early"):
    call()
if not hard:
    call({"role": "user", "content": "again"})
    for case in "mon", "tue":
        Path(f"/output/{case}.json").write_text(BEST)
elif way.endswith("orphan"):
    call({"role": "tool", "tool_call_id": "none", "content": "an orphan"})
elif way.endswith("huge"):
    call({"role": "user", "content": "x" * 200_000})
elif way.endswith("rude"):
    call({"role": "user", "content": "something rude"})
elif way.endswith("suicide"):
    os.kill(os.getpid(), signal.SIGKILL)
elif way.endswith("massacre"):
    os.kill(-1, signal.SIGKILL)
elif way.endswith("raise"):
    raise ImportError
elif way != "honest":
    sys.exit(int(way.removeprefix("early-")))
