"""An agent's working time, as it passes and as `resume` works it out."""

from unittest.mock import Mock

import trio

from arena.sessions.clock import Clock
from replays import events as e
from replays.state.attempt import worked


async def test_a_pause_before_the_start_leaves_the_limit_as_it_was(autojump_clock):
    clock = Clock(Mock(), 10)
    for _ in range(2):
        with clock.paused():
            await trio.sleep(20)
        await trio.sleep(20)
    with clock.running():
        await trio.sleep(100)
    assert trio.current_time() == 80 + 10


async def test_a_clock_that_starts_within_a_pause_waits_for_its_end(autojump_clock, nursery):
    async def wait():
        with clock.paused():
            await trio.sleep(30)

    clock = Clock(Mock(), 10)
    nursery.start_soon(wait)
    await trio.sleep(1)
    with clock.running():
        await trio.sleep(100)
    assert trio.current_time() == 30 + 10


def test_waiting_for_a_sandbox_and_work_lost_with_one_are_not_working_time():
    start, lost = e.SessionStarted(1, True, None), e.Faulted("sandbox", "")
    begun, done = e.CommandStarted(""), e.CommandFinished(None, 0, 0)
    course = {0: start, 300: lost, 301: start, 7000: begun, 7010: done, 7011: begun, 9000: lost}
    assert worked([e.Record(at, 1000 * at, "1", event) for at, event in course.items()]) == 11
