"""Times what needs sandboxes: `resume`, `rejudge`, `ask`, the gateway under streaming, and the judge.

python -m benchmarks.speed.live
"""

import shlex
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import trio

from benchmarks.speed.measure import ARENA, measure, model
from replays.events import Answered, CommandFinished, ModelCalled, SessionStarted
from replays.log import open_log
from scenarios.authoring.tester import TaskTester
from scenarios.load import load_tasks
from tests.support import Arena, events, write_task

SUBJECTS = ("loading", "breaks", "overtime", "chilled goods", "fuel", "late arrivals", "the depot", "weekends")
QUESTIONS = [
    f"{opening} {subject}?"
    for opening in ("What applies to", "Is there a cost for", "Who decides on")
    for subject in SUBJECTS
]
CALLS = 20
STREAMER = """
import json, os, time, urllib.request as web
body = {"model": "mock", "stream": True, "messages": [{"role": "user", "content": "Go on."}]}
for _ in range(%d):
    began = time.perf_counter()
    web.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json.dumps(body).encode()).read()
    print(time.perf_counter() - began)
"""


def resume_and_rejudge(arena: Arena, sessions: int, steps: int = 100) -> str:
    task = write_task(arena.folder / "crates")
    grid = ("--model", "openai/mock", "--repeats", sessions, "--concurrency", sessions, "--log", arena.log)
    with model(steps) as env:
        with arena.start("run", task, *grid, env=env) as run:
            while not arena.log.exists() or len(events(arena.log, CommandFinished)) < sessions * steps // 2:
                time.sleep(0.1)
            run.kill()
        began = time.time()
        measure([*ARENA, "resume", arena.log], arena.folder, env)
    with open_log(arena.log) as log:
        again = [record for record in log.records(SessionStarted) if record.at > 1000 * began]
        going = max(
            next(r.at for r in log.session(one.session, one.seq) if type(r.event) is ModelCalled) for one in again
        )
    rejudged = measure([*ARENA, "rejudge", arena.log], arena.folder)
    return (
        f"{sessions} sessions: all at work {going / 1000 - began:.1f} s after `resume`; `rejudge` {rejudged.wall:.1f} s"
    )


def ask(arena: Arena) -> str:
    arena.run("grocery-store-runs", "--agent-command", "; ".join(f"ask {shlex.quote(one)}" for one in QUESTIONS))
    with open_log(arena.log) as log:
        start, *times = (record.at for record in log.records(SessionStarted, Answered))
    each = median(later - earlier for earlier, later in pairwise(times))
    return f"`ask`: {(times[0] - start) / 1000:.1f} s to the first answer, then {each:.0f} ms for each new question"


def gateway(arena: Arena, chunks: int) -> str:
    program = ("--agent-command", shlex.join(["python", "-c", STREAMER % CALLS]))
    with model(chunks) as env:
        arena.run(write_task(arena.folder / "crates"), "--model", "openai/mock", *program, env=env)
    with open_log(arena.log) as log:
        [printed] = (record.event.output.text() for record in log.records(CommandFinished))
    return f"Gateway: {1000 * median(map(float, printed.split())):.0f} ms for a reply of {chunks:,} chunks"


async def judge(size: str) -> str:
    bench, seconds = await TaskTester.local(print), {}
    for task in load_tasks([], size):
        if plans := task.verifier.reference_plans:
            began = time.perf_counter()
            assert (await bench.judge(task, plans)).outcome == "feasible"
            seconds[task.name] = time.perf_counter() - began
    worst = max(seconds, key=seconds.get)
    return (
        f"Judge, {len(seconds)} {size} tasks: median {median(seconds.values()):.2f} s, {worst} {seconds[worst]:.2f} s"
    )


if __name__ == "__main__":
    for job, *size in (resume_and_rejudge, 8), (resume_and_rejudge, 128), (ask,), (gateway, 10), (gateway, 20_000):
        with TemporaryDirectory() as folder:
            print(job(Arena(Path(folder)), *size), flush=True)
    for size in "demo", "full":
        print(trio.run(judge, size), flush=True)
