"""A run's budget buys finished sessions."""

import pytest
import trio

from arena.runs.budget import RunBudget, money_left
from replays import events as e
from replays.blob import Blob
from replays.settings import Entrant, Limits, Model, Price, Settings
from replays.state.run import RunState
from tests.mocks import KEY, ModelServer
from tests.support import BEST, deliver

NOTHING = Blob.of("")
CALL = (
    "import os, urllib.request as u; u.urlopen(u.Request(os.environ['OPENAI_BASE_URL'] + '/chat/completions', b'{}'))"
)


def test_half_the_money_buys_half_the_programs_sessions_and_the_rest_buys_the_rest(arena, task):
    """Each reply costs a dollar, and each session takes two."""
    call = CALL.format('{"model": "mock", "messages": [{"role": "user", "content": "Hello"}]}')
    with ModelServer(lambda _: "Hello") as server:
        (arena.folder / "run.toml").write_text(
            f"[[entrants]]\ncommand = '''for _ in 1 2; do python - <<'END'\n{call}\nEND\ndone; {deliver(BEST)}'''\n"
            "model = {name = 'openai/mock', price = {input = 0, output = 50000}}"
        )
        env = server.env | {"OPENAI_API_KEY": KEY}
        first = arena.run(task, "--config", "run.toml", "--repeats", 4, "--max-run-cost", 4, env=env, status=1)
        assert [one["outcome"] for one in first["sessions"]].count("feasible") == 2
        second = arena.json("resume", arena.log, "--max-run-cost", 8, env=env)
    assert ([one["quality"] for one in second["sessions"]], server.replies) == ([1] * 4, 8)


@pytest.mark.parametrize(
    ("dollars", "calls", "max_cost", "finished", "at_once"),
    [
        (20, [5] * 8, None, 4, 1),
        (22, [5] * 8, None, 4, 1),  # The last two dollars would be lost on half a session.
        (30, [4, 6, 5, 6, 4, 5, 6, 5], None, 6, 3),
        (40, [5] * 8, 5, 8, 8),  # A limit on each session says what it can cost.
        (1000, [5] * 8, None, 8, 8),
    ],
)
async def test_no_money_goes_on_halves(autojump_clock, dollars, calls, max_cost, finished, at_once):
    entrant = Entrant("a", "command", Model("openai/x", price=Price(input=1, output=10)))
    settings = Settings(entrants=(entrant,), limits=Limits(max_run_cost=dollars, max_cost=max_cost))
    state, working, most = RunState(), set(), []

    def note(session, *events):
        for event in events:
            state.apply(e.Record(1, 0, session, event))

    async def work(name, count):
        await trio.sleep(int(name) / 1000)
        async with budget.admit(state.sessions[name], resumable=False) as admitted:
            if admitted:
                working.add(name)
                for call in range(count):
                    await trio.sleep(1)
                    most.append(len(working))
                    if money_left(state) <= 0:
                        return
                    state.sessions[name].open_calls[call] = "agent"
                    note(name, e.ModelReplied(call, "", NOTHING, None, 1.0))
                note(name, e.Submitted("exited", {}))
                working.remove(name)

    note(None, e.RunStarted(settings, {}, {}))
    for number in range(len(calls)):
        note(str(number), e.SessionPlanned("crates", "a", number))
    budget = RunBudget(state)
    async with trio.open_nursery() as nursery:
        for number, count in enumerate(calls):
            nursery.start_soon(work, str(number), count)
    assert (sum(bool(one.submitted) for one in state.sessions.values()), max(most), working) == (
        finished,
        at_once,
        set(),
    )
