"""The scheduler, on simulated sandboxes and a simulated clock."""

import random
from collections import Counter
from contextlib import contextmanager
from itertools import count

import pytest
import trio

from arena.sessions.cheap_commands import computes
from sandboxes.sandbox import Activity, Result
from sandboxes.scheduling.sandbox_cores import SandboxCores
from sandboxes.scheduling.scheduler import Scheduler, capacity
from sandboxes.spec import Machine, Resources

TICK = 0.125
LONGEST_SOLVE = 8


class Host:
    """Counts the ticks at which a solver was crowded, or was stopped once it had begun."""

    def __init__(self):
        self.solvers = {}
        self.wrongs = Counter()
        self.solved = 0


class FakeSandbox:
    """A command is a list of steps, each ("solve" or "sleep", seconds), and a job if it ends in "&"."""

    machine = None

    def __init__(self, host, tasks):
        self.host, self.tasks = host, tasks
        self.pids, self.cheap, self.stopped, self.solving = set(), set(), set(), set()
        self.cores, self.cpu, self.numbers = (), 0.0, count()

    async def run(self, command, seconds, env, cores):
        self.cores = cores or self.cores
        self.pids.add(pid := next(self.numbers))
        self.cheap |= {pid} if "ARENA_CHEAP" in env else set()
        if command[-1] == "&":
            self.tasks.start_soon(self.process, pid, command[:-1])
        else:
            await self.process(pid, command)
        await trio.sleep(0.001)
        return Result(0, 0, jobs=bool(self.pids))

    async def process(self, pid, steps):
        try:
            for kind, seconds in steps:
                while pid in self.stopped:
                    await trio.sleep(TICK)
                await (self.solve(pid, seconds) if kind == "solve" else trio.sleep(seconds))
        finally:
            self.pids.discard(pid)
            self.solving.discard(pid)
            if not self.solving:
                self.host.solvers.pop(self, None)

    async def solve(self, pid, seconds):
        self.solving.add(pid)
        for _ in range(round(seconds / TICK)):
            self.host.solvers[self] = set(self.cores)
            others = [cores for other, cores in self.host.solvers.items() if other is not self]
            self.host.wrongs["crowded"] += not self.cores or any(cores & set(self.cores) for cores in others)
            self.host.wrongs["stopped"] += pid in self.stopped
            self.cpu += TICK
            await trio.sleep(TICK)
        self.host.solved += 1
        self.solving.discard(pid)
        if not self.solving:
            del self.host.solvers[self]

    async def activity(self, cores):
        await trio.sleep(0.001)
        return Activity(len(self.pids), self.cpu, bool(self.solving))

    async def pause(self, spare_cheap):
        paused = self.pids - self.stopped - (self.cheap if spare_cheap else set())
        self.stopped |= paused
        await trio.sleep(0.001)
        return list(paused)

    async def resume(self, paused, cores):
        await trio.sleep(0.001)
        self.cores = cores or self.cores
        self.stopped -= set(paused)


@pytest.mark.parametrize("seed", range(6))
async def test_random_mixes_never_deadlock_crowd_or_starve(seed, autojump_clock):
    dice, host, waits = random.Random(seed), Host(), {"cheap": [0], "dear": [0]}
    machine = Machine(f"mixes-{seed}", (0, 1, 2, 3), 4096)
    runs = [(Scheduler(machine), Resources(cpus=cpus, memory_mib=1024)) for cpus in (1, dice.choice((1, 2, 4)))]
    sessions = 10

    def solve():
        return "solve", dice.choice((0.25, 1, LONGEST_SOLVE))

    async def session(scheduler, resources):
        async with trio.open_nursery() as tasks:
            cores = SandboxCores(FakeSandbox(host, tasks), scheduler, resources)
            tasks.start_soon(cores.watch)
            with trio.move_on_after(dice.choice((dice.uniform(0, 40), 1e9, 1e9))):  # A kill, at any point.
                for _ in range(5):
                    await trio.sleep(dice.uniform(0, 2))
                    sleep = ("sleep", dice.uniform(0, 6))
                    look, server = [("sleep", 0)], [("sleep", 1e6), "&"]
                    command = dice.choice([look, look, [sleep], [solve()], [solve(), "&"], [sleep, solve()], server])
                    dear, began = command is server or any(step[0] == "solve" for step in command), trio.current_time()
                    await cores.run(command, 1e9, {}, lambda _, dear=dear: dear)
                    own = 0 if command[-1] == "&" else sum(seconds for _, seconds in command)
                    waits["dear" if dear else "cheap"].append(trio.current_time() - began - own)
            tasks.cancel_scope.cancel()

    with trio.fail_after(3000):
        async with trio.open_nursery() as everyone:
            for number in range(sessions):
                everyone.start_soon(session, *runs[number % 2])
    assert host.solved > 5 and not +host.wrongs
    assert max(waits["cheap"]) < 0.1
    assert 0 < max(waits["dear"]) < 2 * sessions * LONGEST_SOLVE
    assert Scheduler(machine).take(Resources(cpus=4, memory_mib=4096)), "something was never given back"


async def test_a_large_request_is_not_passed_by_another_runs_small_ones(autojump_clock):
    machine = Machine("large", (0, 1), 64 << 10)

    async def small(scheduler, delay):
        await trio.sleep(delay)
        while True:
            async with scheduler.leased(Resources()):
                await trio.sleep(2)

    async with trio.open_nursery() as tasks:
        scheduler = Scheduler(machine)
        for delay in 0, 1, 1, 1:
            tasks.start_soon(small, scheduler, delay)
        await trio.sleep(1.5)
        with trio.fail_after(5):
            assert (await Scheduler(machine).acquire(Resources(cpus=2))).cores == (0, 1)
        tasks.cancel_scope.cancel()


@pytest.mark.parametrize("dear", [True, False])
async def test_a_command_is_off_the_clock_in_a_queue_that_its_job_joined_earlier(dear, autojump_clock):
    scheduler, share, excused = Scheduler(Machine(f"joined-{dear}", (0,), 64 << 10)), Resources(), []

    @contextmanager
    def off_the_clock():
        began = trio.current_time()
        yield
        excused.append(trio.current_time() - began)

    async def solve(seconds):
        async with scheduler.leased(share):
            await trio.sleep(seconds)

    async with trio.open_nursery() as tasks:
        cores = SandboxCores(FakeSandbox(Host(), tasks), scheduler, share, off_the_clock)
        tasks.start_soon(cores.watch)
        await cores.run([("sleep", 1e6), "&"], 1e9, {}, lambda _: True)
        tasks.start_soon(solve, 30)
        await trio.sleep(10)  # The agent thinks, while its job is paused and queues again.
        await cores.run([("sleep", 25)], 1e9, {}, lambda _: dear)
        assert sum(excused) == pytest.approx(20, abs=1)
        tasks.cancel_scope.cancel()


async def test_a_program_goes_on_after_a_cheap_reply_and_queues_after_a_dear_one(autojump_clock):
    scheduler, share = Scheduler(Machine("replies", (0,), 64 << 10)), Resources()
    async with trio.open_nursery() as tasks:
        cores = SandboxCores(sandbox := FakeSandbox(Host(), tasks), scheduler, share)
        cores.has_timeouts = True
        tasks.start_soon(cores.watch)
        tasks.start_soon(cores.run, [("sleep", 1e6)], 1e9, {}, lambda _: True)
        await trio.sleep(1)
        with trio.move_on_after(100):  # In the middle of a command that it times, it is never paused.
            await scheduler.acquire(share)
            raise AssertionError
        with cores.waiting_for_model():
            solve = await scheduler.acquire(share)
            await trio.sleep(60)
        for dear in False, True:
            await trio.sleep(5)
            await cores.before_reply(dear)
            await trio.sleep(0.1)
            assert bool(sandbox.stopped) == dear
        scheduler.release(solve)
        await trio.sleep(0.1)
        assert not sandbox.stopped and scheduler.computing == 1
        tasks.cancel_scope.cancel()


async def test_memory_is_reserved_with_the_cores():
    machine, share = Machine("memory", tuple(range(8)), 20_000), Resources(memory_mib=8192)
    assert [bool(Scheduler(machine).take(share)) for _ in range(3)] == [True, True, False]
    assert capacity([machine], share) == 2


@pytest.mark.parametrize(
    "command",
    [
        "ls -la /input",
        'q(){ echo "Q: $1"; ask "$1"; }\nq "What applies while a van waits (at a door)?"',
        "cd /input; find . -type f | xargs wc -l; for f in */*; do head -25 $f | cut -c1-220; done",
        "cat > s.py <<'E'\nwhile (x := 1): do()\nE",
        "until [ -e done ]; do sleep 1; done; tail log",
        "find . -name '*.csv' -exec head -3 {} +; while read line; do echo $line; done < f",
    ],
)
def test_cheap_commands(command):
    assert not computes(command)


@pytest.mark.parametrize(
    "command",
    [
        "python s.py",
        "ls\npython s.py",
        "nohup timeout 60 ./a.out > log &",
        "ask 'Why?'; c++ a.cpp",
        "echo $(python s.py)",
        "f() { python s.py; }; f",
        "ls | xargs python",
        "find . -exec python {} +",
        "while ((SECONDS < 2)); do :; done",
        "awk 'BEGIN { for (i = 0; i < 1e9; i++); }'",
        "backtest p.py",
        f"cat > s.py <<E\n{'#' * 40_000}\nE\npython s.py",
    ],
    ids=lambda command: command[:30],
)
def test_commands_that_compute(command):
    assert computes(command)
