"""The paper's 1,705 sessions of hours each, on a mock clock and fake sandboxes, with faults of every kind."""

import asyncio
import random
from collections import Counter
from contextlib import asynccontextmanager
from itertools import product

import pytest
import trio
from msgspec import structs

from arena.errors import ModelFault
from arena.models import Providers
from arena.recording import recorder
from arena.recording.open_log import open_for_writing
from arena.runs import runner
from arena.runs.display import Display
from arena.runs.logged_tasks import describe
from arena.runs.setup import Setup
from arena.sessions import machine
from arena.sessions.equipment import Equipment
from orsim.client import ClientFault
from replays import events as e
from replays.log import open_log
from replays.settings import Entrant, Limits, Settings
from sandboxes import bridge
from sandboxes.sandbox import Entry, Result, Usage
from sandboxes.spec import SandboxLost, SandboxWrecked, Spec
from scenarios.load import load_task
from verifiers.verdict import CaseVerdict, Verdict
from verifiers.worker import TaskFault

HOUR = 3600
TASKS, ENTRANTS, REPEATS = 31, 11, 5


class World:
    """Is the launcher, the judge and every agent."""

    jail, resumable, mounts, versions = None, False, {}, {}

    def __init__(self):
        self.random = random.Random(0)
        self.open = self.most_open = 0

    def maybe(self, *faults):
        if self.random.random() < 0.03:
            raise self.random.choice(faults)("injected")

    @asynccontextmanager
    async def open_sandbox(self, launcher, spec):
        self.maybe(SandboxLost)
        self.open += 1
        self.most_open = max(self.open, self.most_open)
        try:
            yield FakeSandbox(self)
        finally:
            self.open -= 1

    async def work(self, session):
        for command in "solve", "deliver":
            self.maybe(ModelFault, ClientFault, KeyError)
            await session.execute(command, 24 * HOUR)
        return "submitted"

    async def judge(self, verifier, plans, oversized=(), reviewer=None, last_resort=False):
        self.maybe(TaskFault)
        outcome = ("feasible", 20.0) if plans else ("not_submitted", None)
        return Verdict(tuple(CaseVerdict(case, *outcome) for case in verifier.cases), "fake")


class FakeSandbox(trio.abc.Listener):
    machine = None

    def __init__(self, world):
        self.world, self.files = world, {}

    async def run(self, command, seconds, env):
        await trio.sleep(self.world.random.randint(1, 7) * HOUR)
        self.world.maybe(SandboxLost, SandboxWrecked)
        if command == "deliver":
            self.files = dict.fromkeys(["/output/mon.json", "/output/tue.json"], b"{}")
        return Result(0, 0)

    async def put(self, files):
        pass

    async def get(self, paths, most):
        return {path: self.files[path] for path in paths if path in self.files}

    async def scan(self):
        return {path: Entry(len(data), 0, False) for path, data in self.files.items()}

    async def usage(self):
        return Usage(0, 0)

    async def listen(self, address):
        return self

    async def accept(self):
        await trio.sleep_forever()

    async def aclose(self):
        pass


@pytest.fixture
def world(monkeypatch):
    async def blocking(work):  # The mock clock would leap ahead while trio waited for another thread.
        return asyncio.run_coroutine_threadsafe(work, bridge._loop()).result()

    world = World()
    monkeypatch.setattr(recorder, "on_asyncio", blocking)
    monkeypatch.setattr(machine, "open_sandbox", world.open_sandbox)
    return world


async def test_each_session_has_exactly_one_final_outcome(world, task, tmp_path, autojump_clock):
    tasks = {f"t{n}": structs.replace(load_task(str(task), "demo"), name=f"t{n}") for n in range(TASKS)}
    entrants = tuple(Entrant(f"e{n}", "idle", scripted=True) for n in range(ENTRANTS))
    settings = Settings(entrants=entrants, repeats=REPEATS, concurrency=64, limits=Limits(max_attempts=20))
    spec = Spec("fake")
    setup = Setup(
        tasks, {entrant.name: world for entrant in entrants}, world, spec, Equipment(settings, spec, print), {}
    )
    cells = enumerate(product(range(1, REPEATS + 1), tasks, setup.agents), 1)
    opening = [(None, e.RunStarted(settings, {}, {})), *((None, describe(task)) for task in tasks.values())]
    opening += [(str(number), e.SessionPlanned(task, entrant, repeat)) for number, (repeat, task, entrant) in cells]
    recorder.create_log(path := tmp_path / "run.db", opening)

    async def take_up():
        async with open_for_writing(path) as opened:
            due = [one.id for one in opened.state.sessions.values() if one.due(20)]
            async with setup.open_run(opened, Providers(), due) as run:
                return await runner.run_sessions(structs.replace(run, judge=world), Display(), runner.Stop())

    for hours in 30, 50:
        with trio.move_on_after(hours * HOUR + 1) as stopped:
            await take_up()
        assert stopped.cancelled_caught
    for _ in range(20):
        scores = (await take_up()).scores
        if all(session.trial for session in scores.sessions):
            break

    with open_log(path) as log:
        records = list(log.verified())
    once_each = Counter(str(number) for number in range(1, 1706))
    for kind in e.Submitted, e.Judged:
        assert Counter(record.session for record in records if isinstance(record.event, kind)) == once_each
    sources = {record.event.source for record in records if isinstance(record.event, e.Faulted)}
    assert sources == {"model", "client", "sandbox", "task", "arena"}
    assert {session.ending for session in scores.sessions} == {"submitted", "time", "sandbox_wrecked"}
    assert {session.outcome for session in scores.sessions} == {"feasible", "not_submitted"}
    assert (world.open, world.most_open) == (0, 64)
