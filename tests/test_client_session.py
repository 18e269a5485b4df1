"""`ask` and notices, from inside a sandbox."""

from replays import events as e
from replays.log import open_log
from tests.support import BEST, TASK, WASTEFUL, deliver, events, write_task

LIGHTER = {
    "facts.toml": TASK["facts.toml"] + '[[amendments]]\nfact = "weight"\ntext = "A crate may weigh at most 45 kg."\n',
    "task.toml": TASK["task.toml"].replace("50", "45").replace("= 20", "= 30"),
}


def outputs(log):
    with open_log(log) as opened:
        return [record.event.output.text() for record in opened.records(e.CommandFinished)]


def test_bad_questions_cost_no_budget(arena, task):
    bad = ["ask", "ask ' '", "ask $(head -c 20000 /dev/zero | tr '\\0' x)", "ask $'heavy \\xff'"]
    lines = [*bad, "ask How heavy may a crate be", "ask 'What does a plan cost?'"]
    arena.run(task, "--max-questions", 1, "--agent-command", "; ".join(f"{line}; echo =$?" for line in lines))
    [output] = outputs(arena.log)
    assert [line for line in output.splitlines() if line.startswith("=")] == ["=2", "=2", "=2", "=2", "=0", "=1"]
    assert "50 kg" in output and "10 euros" not in output
    reasons = [event.reason for event in events(arena.log, e.QuestionRefused)]
    assert reasons == ["empty", "empty", "oversized", "not_utf8", "budget"]


def test_questions_asked_at_once_cannot_overdraw_the_budget(arena, task):
    arena.run(task, "--max-questions", 2, "--agent-command", "for n in 1 2 3 4 5 6; do ask How heavy & done; wait")
    assert len(events(arena.log, e.Answered)) == 2


def test_a_program_is_run_again_to_meet_a_changed_requirement(arena, tmp_path):
    command = f"""
        ask 'How heavy may a crate be?'
        if grep -q '45 kg' "$ARENA_INSTRUCTIONS" && grep -q '45 kg' /input/notices.md
        then {deliver(WASTEFUL)}; else {deliver(BEST)}; fi"""
    [session] = arena.run(write_task(tmp_path / "t", LIGHTER), "--agent-command", command)["sessions"]
    first, second = outputs(arena.log)
    assert "50 kg" in first and "45 kg" not in first
    assert "45 kg" in second and "50 kg" not in second
    assert (session["outcome"], session["quality"]) == ("feasible", 1)
    assert arena.json("audit", arena.log)["ok"]


def test_a_plan_that_ignores_the_change_fails(arena, tmp_path):
    [session] = arena.run(write_task(tmp_path / "t", LIGHTER), "--agent-command", deliver(BEST))["sessions"]
    assert (session["outcome"], len(events(arena.log, e.FactAmended))) == ("infeasible", 1)
