import os
import signal
from contextlib import asynccontextmanager
from unittest.mock import AsyncMock

import pytest

from sandboxes.spec import WRITABLE, Spec
from scenarios.load import load_task
from tests.support import TASK, descendants, write_task
from verifiers.judge import Judge
from verifiers.pool import Pool

# Its objective is the outcome of the line in the plan.
RUNS_THE_PLAN = TASK["verifier.py"].partition("def verify")[0] + (
    "import os, time\n"
    "def verify(case, plan, terms): return []\n"
    "def objective(case, plan, terms): return eval(plan) or 0\n"
)
WORKER = "os.stat('/proc/self/ns/pid').st_ino"


@pytest.fixture
def judge(local):
    return Judge(local.jail, Spec("test"), 60)


@pytest.fixture
def evaluate(judge, tmp_path):
    verifier = load_task(str(write_task(tmp_path, {"verifier.py": RUNS_THE_PLAN})), "demo").verifier

    async def evaluated(line):
        return (await judge.judge(verifier, {"mon": f'"{line}"'.encode()})).cases[0].objective

    return evaluated


async def test_a_reused_worker_has_nothing_of_the_last_judging(judge, evaluate):
    async with judge.pool.keeping():
        first = await evaluate(WORKER)
        assert await evaluate(f"setattr(os, 'note', 1) or len([open(f + '/note', 'w') for f in {WRITABLE}])") == 8
        assert await evaluate(f"sum(os.path.exists(f + '/note') for f in {WRITABLE}) + hasattr(os, 'note')") == 0
        assert await evaluate(WORKER) == first


async def test_a_worker_with_a_process_left_is_not_reused(judge, evaluate):
    count = "sum(name.isdigit() for name in os.listdir('/proc'))"
    async with judge.pool.keeping():
        at_rest = await evaluate(count)
        await evaluate("os.spawnlp(os.P_NOWAIT, 'sleep', 'sleep', '600')")
        assert await evaluate(count) == at_rest


async def test_a_worker_killed_while_it_waits_is_replaced_and_none_outlives_the_pool(judge, evaluate):
    before = set(descendants(os.getpid()))
    async with judge.pool.keeping():
        await evaluate("1")
        os.kill(max(set(descendants(os.getpid())) - before), signal.SIGKILL)
        assert await evaluate("2") == 2
    assert set(descendants(os.getpid())) <= before


async def test_a_worker_that_has_held_a_source_review_is_not_reused(judge):
    """A review leaves a key in its environment, and modules that would hide a task's own."""
    files = {"task/_model_review_policy.json": b"{}"}
    what = {"protocol": "public", "entry": "task", "terms": {}, "case": "mon", "path": "mon", "plan": b"{}"}
    async with judge.pool.keeping():
        async with judge.pool.worker(files) as first:
            await first.call("judge", dict, **what, seconds=60, evidence={"sources": []})
        async with judge.pool.worker({}) as second:
            assert second is not first


async def test_a_worker_that_was_used_thousands_of_times_can_be_closed(monkeypatch):
    closed = []

    @asynccontextmanager
    async def open_worker(*_):
        yield AsyncMock()
        closed.append(True)

    monkeypatch.setattr("verifiers.pool.open_worker", open_worker)
    async with (pool := Pool(None, Spec("test"))).keeping():
        for _ in range(1200):
            async with pool.worker({}):
                pass
    assert closed == [True]
