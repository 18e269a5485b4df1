"""Kills runs at random points, resumes them, and checks that nothing was lost. Shared with benchmarks/kills.py."""

import random
import time
from collections import Counter

from replays import events as e
from replays.log import open_log
from tests.mocks import ModelServer, steps
from tests.support import BEST, HEAVY, WASTEFUL, assert_all_end, deliver, descendants, wait_for

SESSIONS = 6
KILLS_PER_RUN = 4
# The best plan is delivered only if each step took effect exactly once, and the one question was answered.
SCRIPT = (
    f"echo one >> tally; {deliver(HEAVY)}",
    "sleep 0.05; ask 'How heavy may a crate be?' > answer; sleep 0.05; echo two >> more",
    "mkdir deep; echo 'cat tally' > deep/show; chmod +x deep/show; touch litter",
    "echo three >> tally; rm litter; sleep 0.1",
    f"""if [ "$(deep/show | xargs)" = 'one three' ] && grep -q '50 kg' answer && [ ! -e litter ]
    then {deliver(BEST)}; else {deliver(WASTEFUL)}; fi""",
)
CALLS = SESSIONS * (len(SCRIPT) + 1)
OPTIONS = ("--model", "openai/mock", "--repeats", SESSIONS, "--concurrency", 3)
BUDGETS = ("--max-steps", len(SCRIPT) + 1, "--max-questions", 1)


def kill_and_resume(arena, task, kills, seed):
    """Gives the number of model calls that were repeated."""
    chance = random.Random(seed)
    with ModelServer(steps(*SCRIPT)) as server:
        undisturbed = arena.json("run", task, *OPTIONS, *BUDGETS, "--log", "undisturbed.db", env=server.env)
    assert undisturbed["entrants"][0]["daq"] == 1
    with open_log(arena.folder / "undisturbed.db") as log:
        length = log.last
    repeated = 0
    while kills > 0:
        arena.log = arena.folder / f"killed-{kills}.db"
        points = sorted(chance.sample(range(1, length), min(kills, KILLS_PER_RUN)))
        landed, again = _one_run(arena, task, points, chance, undisturbed)
        kills, repeated = kills - landed, repeated + again
        arena.log.unlink()
    return repeated


def _one_run(arena, task, points, chance, undisturbed):
    def slowly(asked):
        time.sleep(0.03)  # So that some kills catch a call in flight.
        return steps(*SCRIPT)(asked)

    acknowledged, landed = {}, 0
    with ModelServer(slowly) as server:
        command = ("run", task, *OPTIONS, *BUDGETS, "--log", arena.log)
        for point in points:
            with arena.start(*command, env=server.env) as run:
                wait_for(arena.log, e.SessionPlanned)
                acknowledged |= _watch(arena.log, run, point)
                time.sleep(chance.uniform(0, 0.02))
                processes = descendants(run.pid)
                run.kill()
                landed += run.wait() < 0
            assert_all_end(processes)
            command = ("resume", arena.log)
        scores = arena.json(*command, env=server.env)

    assert _essentials(scores) == _essentials(undisturbed)
    assert arena.json("audit", arena.log)["ok"]
    with open_log(arena.log) as log:
        records = {record.seq: record for record in log.verified()}
    assert {seq: records[seq] for seq in acknowledged} == acknowledged
    counts = Counter(type(record.event) for record in records.values())
    assert (counts[e.ModelReplied], counts[e.Answered], counts[e.Judged]) == (CALLS, SESSIONS, SESSIONS)
    assert CALLS <= len(server.requests) <= counts[e.ModelCalled] <= CALLS + 3 * len(points)
    [entrant] = scores["entrants"]
    assert (entrant["model_calls"], entrant["lost_calls"]) == (counts[e.ModelCalled], counts[e.ModelCalled] - CALLS)
    assert entrant["cost_is_lower_bound"] == (entrant["lost_calls"] > 0)
    return landed, len(server.requests) - CALLS


def _watch(path, run, point):
    """Read the live log until it has grown, and has reached `point`. Gives what was seen in it."""
    with open_log(path) as log:
        point = max(point, log.last + 1)
        while log.last < point and run.poll() is None:
            time.sleep(0.002)
            log.refresh()
        return {record.seq: record for record in log.records()}


def _essentials(scores):
    sessions = ("id", "outcome", "objective", "quality", "ending", "questions")
    entrants = ("feasibility", "quality", "daq", "daq_sd", "daq_alpha", "errors")
    return [
        [one[key] for key in keys]
        for part, keys in (("sessions", sessions), ("entrants", entrants))
        for one in scores[part]
    ]
