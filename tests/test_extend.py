"""`arena run --extend`, and reading several logs as one."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.errors import UsageError
from arena.runs.grid import plan_grid
from replays import events as e
from replays.state.run import RunState
from tests.support import BEST, TASK, deliver, events, write_task

ASKER = f"ask 'How heavy may a crate be?'; {deliver(BEST)}"


def grown(state, **flags):
    """The plan for these flags, with `state` brought to where the log would be once it was played."""
    plan = plan_grid(None, flags, print, state)
    for session, event in (None, e.RunResumed(plan.settings, {}, {})), *plan.additions:
        state.apply(e.Record(0, 0, session, event))
    for session in plan.sessions:
        state.sessions[session].verdicts.append(None)
    return plan


def cells(state):
    entrants = {one.name: (one.agent, one.arm) for one in state.settings.entrants}
    return [(one.task, *entrants[one.entrant], one.repeat) for one in state.sessions.values()]


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    return {name: str(write_task(tmp_path_factory.mktemp("tasks") / name)) for name in "abc"}


def some(*values):
    return st.lists(st.sampled_from(values), min_size=1, unique=True)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(some(*"abc"), some("idle", "silent"), some("ask", "told"), st.integers(1, 3)), max_size=4))
def test_every_cell_that_was_asked_for_is_played_exactly_once(tasks, grids):
    state, wanted, played = RunState(), set(), []
    for names, agents, arms, repeats in grids:
        plan = grown(state, tasks=[tasks[name] for name in names], agents=agents, arms=arms, repeats=repeats)
        played += plan.sessions
        wanted |= {(t, agent, arm, r + 1) for t in names for agent in agents for arm in arms for r in range(repeats)}
    assert sorted(cells(state)) == sorted(wanted)
    assert sorted(played) == sorted(state.sessions)


def test_what_is_left_out_is_as_the_log_has_it(tasks):
    grown(state := RunState(), tasks=[tasks["a"]], agents=["idle"], arms=["no-ask"], repeats=2, max_steps=7)
    grown(state, agents=["silent"])
    assert cells(state)[2:] == [("a", "silent", "no-ask", 1), ("a", "silent", "no-ask", 2)]
    assert len(grown(state, arms=["told"]).sessions) == 4
    assert [one.name for one in state.settings.entrants] == ["idle", "silent", "idle [told]", "silent [told]"]
    assert len(grown(state, tasks=[tasks["b"]]).sessions) == 8
    assert len(grown(state, repeats=3, concurrency=1).sessions) == 8
    assert not grown(state).recorded
    assert state.settings.limits.max_steps == 7


@pytest.mark.parametrize(
    ("flags", "files", "named"),
    [
        ({"max_steps": 5}, {}, "limits.max_steps is 1000 in the log and 5 now"),
        ({"client_policy": "released"}, {}, "client_policy"),
        ({"quality_cap": 3}, {}, "quality_cap"),
        ({"memory_mib": 512}, {}, "resources.memory_mib"),
        ({"seed": 1}, {}, "seed"),
        ({"agent_command": "false"}, {}, 'command\'s command is "true" in the log and "false" now'),
        ({}, {"brief.md": "Another brief."}, "brief, facts or cases have changed"),
        ({}, {"verifier.py": TASK["verifier.py"].replace("10 *", "11 *")}, "verifier or references have changed"),
    ],
)
def test_a_change_to_the_old_cells_is_refused_by_name(task, flags, files, named):
    grown(state := RunState(), tasks=[str(task)], agent_command="true")
    write_task(task, files)
    for tasks in [], [str(task)]:
        with pytest.raises(UsageError, match=named):
            grown(state, tasks=tasks, repeats=2, **flags)


def test_the_old_head_holds_until_an_old_session_changes(arena, task):
    first = arena.run(task, "--agent-command", ASKER)
    assert arena.json("run", "--log", arena.log, "--extend", "--repeats", 3, "--dry-run")["sessions"] == 2
    second = arena.run("--extend", "--agent", "idle")
    assert second["sessions"][0] == first["sessions"][0]
    assert [(one["id"], one["entrant"]) for one in second["sessions"]] == [("1", "command"), ("2", "idle")]
    assert len(events(arena.log, e.SessionStarted)) == 2
    assert arena.run("--extend", "--agent", "idle") == second
    assert "the 1 session planned or played since" in arena("audit", arena.log, "--expect", first["head"]).stdout
    arena("rejudge", arena.log)
    assert "which had been judged" in arena("audit", arena.log, "--expect", first["head"], status=1).stdout


def test_changed_code_is_refused_and_leaves_the_log_as_it_was(arena, task, tmp_path):
    (code := tmp_path / "code").mkdir()
    (code / "agent.sh").write_text("true")
    first = arena.run(task, "--agent-command", "sh /opt/agent/agent.sh", "--agent-mount", code)
    (code / "agent.sh").write_text("false")
    assert "code of command is" in arena("run", "--log", arena.log, "--extend", "--repeats", 2, status=2).stderr
    assert arena.json("score", arena.log) == first


def test_every_reader_gives_several_logs_the_same_ids(arena, task):
    logs = [arena.folder / name for name in ("a.db", "b.db")]
    heads = [
        arena.json("run", task, "--agent-command", ASKER + n, "--log", log)["head"]
        for n, log in zip(("", ";"), logs, strict=True)
    ]
    scores = arena.json("score", *logs)
    named = [(one["id"], one["entrant"]) for one in scores["sessions"]]
    assert [session for session, _ in named] == ["1:1", "2:1"] and named[0][1] != named[1][1]

    audit = arena.json("audit", *logs, "--expect", heads[0], "--expect", heads[1])
    assert ([(one["session"], one["entrant"]) for one in audit["questions"]], audit["head"]) == (named, scores["head"])
    assert len(arena.json("audit", *logs, "--expect", scores["head"], "--session", "2:1")["questions"]) == 1
    arena("audit", *logs, "--expect", heads[0], status=1)
    assert arena.json("replay", *logs)["sessions"] == scores["sessions"]
    replay = arena.json("replay", *logs, "2:1")
    assert (replay["session"], replay["steps"]) == (scores["sessions"][1], arena.json("replay", logs[1], 1)["steps"])
    assert "such as 2:1" in arena("replay", *logs, 1, status=2).stderr

    def exported(form, out="-"):
        return arena("export", *logs, "--format", form, "--out", out).stdout.splitlines()

    assert [(row["id"], row["entrant"]) for row in csv.DictReader(exported("sessions"))] == named
    assert {json.loads(line)["session"] for line in exported("events")} == {None, "1:1", "2:1"}
    exported("atif", "atif")
    assert sorted(file.stem for file in Path(arena.folder, "atif").iterdir()) == ["1:1", "2:1"]
