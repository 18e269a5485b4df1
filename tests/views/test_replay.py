import os
import re
import shutil
import sqlite3

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks.synthetic_log import made_up_run, write_log
from replays import events as e
from replays.blob import Blob
from replays.log import Log, open_log
from replays.views.replay.diffs import MAX_BYTES, Edit
from replays.views.replay.session import Replay
from replays.views.replay.steps import Steps, document
from tests.support import HEAVY, deliver
from tests.views.logs import HOSTILE, SOLVER, finished, session_log, start, wrote

KINDS = [
    *("start", "command", "fault"),
    *("start", "model", "command", "model", "question", "refused", "model", "command", "command"),
    *("start", "shortened", "round", "command", "command", "commit", "notice", "files", "submission", "verdict"),
    *("label", "label"),
]


def test_a_real_session_replays_from_the_log_alone(arena, task, tmp_path):
    arena.run(task, "--agent-command", f"echo hi > note; ask 'How heavy may a crate be?'; {deliver(HEAVY)}; exit 3")
    views = [(), ("1",), ("1", "--json"), ("1", "--step", "2")]
    before = [arena("replay", arena.log, *view).stdout for view in views]
    shutil.rmtree(task)
    moved = arena.log.rename(tmp_path / "elsewhere.db")
    odd = {"TZ": "Asia/Tokyo", "COLUMNS": "40", "PYTHONHASHSEED": "7"}
    assert [arena("replay", moved, *view, env=odd).stdout for view in views] == before

    steps = {step["kind"]: step for step in arena.json("replay", moved, "1")["steps"]}
    assert (steps["command"]["exit_code"], steps["question"]["disclosed"]) == (3, ["weight"])
    assert "zebrawood" in steps["command"]["output"]
    assert "[weight] crate 1 is too heavy" in before[1]


def test_every_event_of_every_attempt_is_in_one_step(arena, log):
    steps = arena.json("replay", log, "1")["steps"]
    assert [step["kind"] for step in steps] == KINDS
    assert [step["attempt"] for step in steps] == [1] * 3 + [2] * 9 + [3] * 12
    with open_log(log) as opened:
        _, *records = opened.session("1")
    assert sorted(seq for step in steps for seq in step["seqs"]) == [record.seq for record in records]
    of_the_run = {e.RunStarted, e.RunResumed, e.RunEnded, e.TaskLoaded, e.TaskSkipped, e.SessionPlanned}
    assert {type(record.event) for record in records} == set(e.EVENTS) - of_the_run - {e.Forked}  # Only a fork has it.


def test_results_find_their_commands(arena, log):
    commands = [step for step in arena.json("replay", log, "1")["steps"] if step["kind"] == "command"]
    assert [(step["command"], step["output"], step["exit_code"]) for step in commands[3:]] == [
        ("sleep 99", None, None),
        ('{"file_path": "solve.py"}', SOLVER, 0),
        ("python solve.py", "Infeasible\n", 1),
    ]
    assert commands[-1]["files"][0]["diff"].endswith(" h.run()\n+print(1)")
    assert commands[-1]["candidates"][0]["cases"][0]["objective"] == -10


def test_changes_are_not_given_to_the_wrong_command():
    slow, quick = (e.CommandStarted(name, call_id=name) for name in ("slow", "quick"))
    events = [start(), slow, quick, finished("", call_id="quick"), finished("", call_id="slow"), wrote({"/f": "x"})]
    steps = Steps(e.Record(seq, 0, "1", event) for seq, event in enumerate(events))
    assert [(step.kind, len(step.edits)) for step in steps[1:]] == [("command", 0), ("command", 0), ("files", 1)]


def test_a_milestone_that_is_only_implied_is_not_shown(arena, task):
    arena.run(task, "--agent", "idle")
    assert "candidate" not in arena("replay", arena.log, "1").stdout


def test_stages_are_those_of_the_analysis(arena, tmp_path):
    log = write_log(tmp_path / "made-up.db", made_up_run(1, 1, 1, 300))
    asked = {
        step["seq"]: step["stage"] for step in arena.json("replay", log, "1")["steps"] if step["kind"] == "question"
    }
    assert asked == {one["seq"]: one["stage"] for one in arena.json("analyze", log)["questions"]}
    assert len(set(asked.values())) > 1


def test_steps_keep_their_numbers_as_a_session_grows(log):
    with open_log(log) as opened:
        records = list(opened.session("1"))
        whole = [step.first.seq for step in Steps(records)]
        for end in range(len(records)):
            part = [document(step)["seq"] for step in Steps(records[:end])]
            assert part == whole[: len(part)]


@pytest.mark.parametrize("view", [(), ("1",), ("1", "--step", "5"), ("3",)])
def test_text_cannot_drive_the_terminal_or_pass_for_a_step(arena, log, view):
    shown = arena("replay", log, *view).stdout
    assert "[red]" in shown
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|^ +9 0:00:00 verdict", shown, re.MULTILINE)


def test_the_work_does_not_grow_with_the_log(tmp_path):
    def instructions(repeats):
        path, count = write_log(tmp_path / f"{repeats}.db", made_up_run(1, 1, repeats, 10)), []
        db = sqlite3.connect(path)
        db.set_progress_handler(lambda: count.append(1), 1)
        Replay(Log(path, db), "1")
        db.close()
        return len(count)

    assert instructions(200) < 1.2 * instructions(2)


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_the_workspace_is_written_as_it_was(arena, log, tmp_path):
    for step in 2, 4, 11:
        arena("replay", log, "1", "--step", step, "--workspace", f"at {step}")
    arena("replay", log, "1", "--workspace", "end")
    assert tree(tmp_path / "at 2") == {"workspace/lost.txt": "draft\n"}
    assert tree(tmp_path / "at 4") == {}
    assert sorted(tree(tmp_path / "at 11").values()) == sorted([SOLVER, "true\n", HOSTILE])
    assert os.access(tmp_path / "at 11/workspace/go.sh", os.X_OK)
    end = tree(tmp_path / "end")
    assert (end["output/mon.json"], "workspace/go.sh" in end) == ("[2]", False)


def test_a_command_that_asked_leaves_the_files_that_it_wrote(arena, tmp_path):
    command = e.CommandStarted("ask; echo a > a"), e.QuestionRefused("", "empty"), finished("")
    log = session_log(tmp_path / "one.db", start(), *command, wrote({"/workspace/a": "a"}))
    assert arena.json("replay", log, "1", "--step", 2, "--workspace", "then")["written"] == ["/workspace/a"]


def test_paths_stay_inside_and_overwrite_nothing(arena, tmp_path):
    mine = tmp_path / "mine.txt"
    mine.write_text("mine")
    bad = ["/workspace/../../mine.txt", "../out", "/", "/workspace/a/b", "/workspace/\0", "/workspace/" + "x" * 300]
    files = wrote(dict.fromkeys([*bad, "/workspace/a", str(mine)], "theirs"))
    log = session_log(tmp_path / "odd.db", start(), files, e.FilesChanged((e.FileChange("/big", 1 << 30, None),), ()))
    assert set(arena.json("replay", log, "1", "--workspace", "then")["left_out"]) == {*bad, "/big"}
    assert "already holds" in arena("replay", log, "1", "--workspace", tmp_path, status=2).stderr
    assert (mine.read_text(), {path.name for path in tmp_path.iterdir()}) == ("mine", {"mine.txt", "odd.db", "then"})


@pytest.mark.parametrize(
    ("before", "after", "diff"),
    [
        ("a\nb\n", "a\nc\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c"),
        ("a\n", "a", "(1 bytes, no line differs)"),
        ("a", "\0\1", "(2 bytes, not text)"),
        ("a", "b" * (MAX_BYTES + 1), "(262,145 bytes, too large to compare)"),
    ],
    ids=range(4),
)
def test_diffs(before, after, diff):
    assert Edit("f", *(e.FileChange("f", len(text), Blob.of(text)) for text in (before, after))).diff() == diff


LINES = st.lists(st.sampled_from("abc"), max_size=9)


@given(LINES, LINES, LINES, LINES)
@settings(derandomize=True, deadline=None)
def test_a_diff_turns_the_old_file_into_the_new(head, was, now, tail):
    old, new = head + was + tail, head + now + tail
    assume(old != new)
    diff = Edit("f", *(e.FileChange("f", 0, Blob.of("\n".join(lines))) for lines in (old, new))).diff()
    patched = list(old)
    for line, body in reversed(re.findall(r"@@ -(\d+).*\n([^@]*)", diff)):
        at, sides = max(0, int(line) - 1), [re.findall(f"(?m)^[ {sign}](.)", body) for sign in "-+"]
        assert patched[at : at + len(sides[0])] == sides[0]
        patched[at : at + len(sides[0])] = sides[1]
    assert patched == new


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("9",), "no session '9'"),
        (("1", "--step", "0"), "steps 1 to 24"),
        (("4", "--step", "1"), "has not started"),
        (("--step", "1"), "need a SESSION"),
        (("1", "--follow"), "needs a terminal"),
    ],
)
def test_refusals(arena, log, args, message):
    assert message in arena("replay", log, *args, status=2).stderr


def test_empty_logs_and_sessions_get_a_plain_statement(arena, log, tmp_path):
    assert arena("replay", write_log(tmp_path / "empty.db", [])).stdout == "This log holds no sessions.\n"
    assert arena("replay", log, "4").stdout.endswith("unfinished · not started\n")
