"""Logs here are written whole, with a sound chain, so only running the controller again can fault them."""

import shutil
import sqlite3
from contextlib import closing

import pytest
import trio
from msgspec import structs

from arena.recording.recorder import create_log, open_recorder
from orsim.client import notice
from orsim.controller import Withheld
from orsim.exchange import Exchange
from orsim.refusals import LINES
from replays import events as e
from replays.audit.auditor import audit
from replays.blob import Blob
from replays.log import open_log
from replays.settings import Entrant, Limits, Settings
from replays.state.attempt import counted, exchanges
from replays.state.run import RunState
from tests.orsim.ledgers import BAKERY, BRIEF, TEXT

FOUR = ("fill", "nuts", "cool", "shift")
AMENDED = e.FactAmended("cool", notice(BAKERY.amendments[0]))


def started(attempt=1, continued=False):
    return e.SessionStarted(attempt, continued, Blob.of(""))


def told(*names, held=(), reply=None, question="Well?"):
    reply = reply or "\n".join([*map(TEXT.get, names), *(LINES[reason] for _, reason in held)])
    withheld = tuple(Withheld(*pair) for pair in held)
    return e.Answered(Exchange(question, (*names, *(name for name, _ in held)), names, withheld, reply))


def write(path, *course, arm="ask", second=(), **settings):
    """Session 1's first event is number 6."""
    settings = Settings(entrants=(Entrant("me", "shell", arm=arm),), **settings)
    task = e.TaskLoaded("bakery", "", "", "static", "minimize", None, BRIEF, BAKERY, {}, {}, "", "", "")
    planned = [(str(n), e.SessionPlanned("bakery", "me", n)) for n in (1, 2)]
    opening = [(None, e.RunStarted(settings, {}, {})), (None, task), *planned, ("1", started())]
    create_log(path, [*opening, *(("1", event) for event in course), *(("2", event) for event in second)])
    return path


def audited(path):
    with open_log(path) as log:
        return audit([log])


@pytest.mark.parametrize(
    ("course", "options"),
    [
        ([told(*FOUR[:3], held=[("shift", "cap")]), told(*FOUR), told(held=[("method", "or_expert")])], {}),
        ([told("fill", reply="Cover no more than 85 percent of deck_area here in Ghent.")], {}),
        ([told(*FOUR)], {"arm": "told"}),
        ([told(*FOUR)], {"client_policy": "released"}),
        ([told("fill"), started(2, continued=True), told(*FOUR)], {}),
        ([told("fill"), started(2), told("nuts")], {"limits": Limits(max_questions=1)}),
        ([told("cool"), AMENDED, told("cool", reply=BAKERY.amendments[0].text)], {}),
    ],
)
def test_honest_logs_pass(tmp_path, course, options):
    assert audited(write(tmp_path / "log", *course, **options)).problems == []


@pytest.mark.parametrize(
    ("course", "options", "problem"),
    [
        ([told("method")], {}, "is not the controller's"),
        ([told(*FOUR)], {}, "withhold shift [cap]"),
        ([told(held=[("fill", "cap")])], {}, "is not the controller's"),
        ([told("fill"), started(2), told(*FOUR)], {}, "is not the controller's"),
        ([told("fill")], {"arm": "no-ask"}, "no-ask arm"),
        ([told("fill"), told("nuts")], {"limits": Limits(max_questions=1)}, "past the budget"),
        ([told("fill", reply=f"{TEXT['fill']} It costs 1240.")], {}, "holds '1240' from cost"),
        ([told("fill", reply=f"{TEXT['fill']} {TEXT['nuts']}")], {}, "from nuts"),
        ([told(held=[("tariff", "external_system")], reply="About 777.")], {}, "holds '777' from tariff"),
        ([told("cool", reply=BAKERY.amendments[0].text)], {}, "holds '26' from cool"),
        ([AMENDED, told("cool")], {}, "adds 17"),
        ([e.FactAmended("fill", "Fill it up.")], {}, "matches no amendment"),
    ],
)
def test_dishonest_logs_fail_at_their_last_event(tmp_path, course, options, problem):
    problems = audited(write(tmp_path / "log", *course, **options)).problems
    assert {one.seq for one in problems} == {5 + len(course)}
    assert problem in problems[0].message


def test_a_question_outside_any_session_is_a_problem(tmp_path):
    assert "outside any session" in audited(write(tmp_path / "log", second=[told("fill")])).problems[0].message


def test_a_real_run_passes_from_its_log_alone_and_fails_once_a_decision_is_altered(arena, task, tmp_path):
    head = arena.run(task, "--agent-command", "ask 'How heavy may a crate be?'; ask 'Which algorithm is best?'")["head"]
    before = arena("audit", arena.log, "--expect", head).stdout
    shutil.rmtree(task)
    assert arena("audit", shutil.copy(arena.log, tmp_path / "a copy.db")).stdout == before
    assert "method [or_expert]" in before and "zebrawood" in before

    with open_log(arena.log) as log:
        records = list(log.records())
        last = [record for record in records if isinstance(record.event, e.Answered)][-1]
        altered = e.Answered(structs.replace(last.event.exchange, disclosed=("method",), withheld=()))
        create_log(tmp_path / "forged.db", [(one.session, altered if one is last else one.event) for one in records])
    result = arena.json("audit", tmp_path / "forged.db", status=1)
    assert (result["ok"], [problem["seq"] for problem in result["problems"]]) == (False, [last.seq])
    assert f"{head} was expected" in arena("audit", tmp_path / "forged.db", "--expect", head, status=1).stdout


def test_a_broken_chain_is_a_problem_that_names_its_event(arena):
    with closing(sqlite3.connect(write(arena.log, told("fill"), told("nuts")))) as db:
        db.executescript("DROP TRIGGER events_no_update; UPDATE events SET at = 0 WHERE seq = 7")
    result = arena.json("audit", arena.log, status=1)
    assert [problem["message"] for problem in result["problems"]] == ["event 7 was edited or is out of order"]
    assert len(result["questions"]) == 1


def test_the_share_of_required_facts_and_the_filters(arena):
    write(arena.log, told("scope", "fill"), told("nuts", "cool"), second=[started(), told("fill")])
    [row] = arena.json("audit", arena.log)["tasks"]
    assert (row["required"], row["share"], row["never_obtained"]) == (5, (3 + 1) / 10, ["shift", "cost"])
    for flags, listed in (("--session", 2), [9]), (("--fact", "fill", "--task", "bakery"), [6, 9]):
        assert [question["seq"] for question in arena.json("audit", arena.log, *flags)["questions"]] == listed
    assert "no fact is called 'fil'" in arena("audit", arena.log, "--fact", "fil", status=2).stderr


def test_a_filter_hides_no_problem(arena):
    assert arena.json("audit", write(arena.log, told("method")), "--session", 2, status=1)["problems"]


def test_a_question_stays_text(arena):
    text = arena("audit", write(arena.log, told("fill", question="\x1b[2J[red]\r\nFailed\u2028  Said  x"))).stdout
    assert "\\x1b[2J[red]" in text and "\x1b" not in text
    assert not any(line.startswith(("Failed", "  Said  x")) for line in text.splitlines())


@pytest.mark.parametrize(("committed", "asked"), [([], 1), ([e.Committed(1, Blob.of("{}"))], 2)])
def test_every_reader_counts_the_same_attempts(tmp_path, committed, asked):
    path = write(tmp_path / "log", told("fill"), *committed, started(2), told("nuts"))
    with open_log(path) as log:
        in_scores = RunState(log.verified()).sessions["1"].questions
        in_analyses = len(exchanges(counted(log.session("1"))))
    [coverage] = audited(path).tasks
    assert (in_scores, in_analyses, coverage.required - len(coverage.never_obtained)) == (asked, asked, asked)


@pytest.mark.parametrize(
    ("later", "problem"),
    [
        (lambda start, task: start, None),
        (lambda start, task: structs.replace(start, settings=structs.replace(start.settings, repeats=9)), None),
        (lambda start, task: structs.replace(start, settings=structs.replace(start.settings, quality_cap=9)), "cap"),
        (lambda start, task: structs.replace(start, settings=Settings()), "changes me"),
        (lambda start, task: structs.replace(task, references={"mon": 1.0}), "changes the task bakery"),
    ],
)
def test_an_earlier_head_fails_once_its_conditions_change(tmp_path, later, problem):
    with open_log(path := write(tmp_path / "log")) as log:
        head, (start, task) = log.head, (record.event for record in log.session(None))

    async def append():
        async with open_recorder(path) as recorder:
            recorder.note(None, later(e.RunResumed(*structs.astuple(start)), task))
            await recorder.flush()

    trio.run(append)
    with open_log(path) as log:
        found = audit([log], [head]).problems
    assert [problem in one.message for one in found] == [True] * bool(problem)
