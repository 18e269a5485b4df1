import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replays import events as e
from replays.analysis.results import MILESTONES
from replays.analysis.session import analyze_session
from replays.blob import Blob
from replays.labels import Chains, Miss, Misses
from tests.analysis.story import START, analyzed, ask, deliver, files, paid, plans, run, task, verdict

SOLVER = "m = cp_model.CpModel()\n"
WRITE = [*run("edit"), files({"/workspace/s.py": SOLVER})]
CHECK = "python -c \"import json; assert json.load(open('/output/mon.json'))\""
ASSERTING = [files({"/workspace/s.py": f"{SOLVER}assert load <= 50\n"})]
NOTICE = e.FactAmended("weight", "Now 40.")
NO_FILE = "cat: plan.json: No such file or directory"
AGAIN = e.SessionStarted(2, True, Blob.of(""))
ROUND = [e.RoundOpened(1, Blob.of("{}")), e.Committed(1, Blob.of("{}")), e.RoundOpened(2, Blob.of("{}"))]


@pytest.mark.parametrize(
    ("stage", "events"),
    [
        ("S1", run("python -c \"import json; print(json.load(open('/input/mon.json')))\"")),
        ("S1", run("python -c 'from ortools.sat.python import cp_model; print(cp_model.__file__)'")),
        ("S1", files({"/workspace/notes.md": SOLVER, "/output/mon.json": "{}\n"})),
        ("S1", run("python -c 'print(np.linalg.solve(x.T @ x, x.T @ y))'")),
        ("S2", WRITE),
        ("S2", files({"/workspace/a.cpp": "#include <cstdio>\nint main() { for (;;) step(); }"})),
        ("S2", run({"file_path": "/tmp/s.py", "content": SOLVER}, tool="Write")),
        ("S2", [WRITE, run("cat s.py; python -m py_compile s.py; echo python s.py")]),
        ("S2", [WRITE, run("python s.py", "Traceback (most recent call last):", 1)]),
        ("S2", [WRITE, run("nohup python s.py > log &"), run("tail log")]),
        ("S3", [WRITE, run("nohup python s.py > log &"), run("tail log", "bound 20")]),
        ("S3", [WRITE, run("timeout 60 python -u s.py", "INFEASIBLE", 1)]),
        ("S3", run(f"cat > /tmp/s.py <<'E' && python /tmp/s.py\n{SOLVER}E")),
        ("S3", [WRITE, run("echo 'print(1)' >> s.py; python s.py")]),
        ("S3", [WRITE, run("python s.py; cat plan.json", f"cost 20\n{NO_FILE}", 1)]),
        ("S2", [WRITE, run("python s.py", "python: can't open file 's.py': [Errno 2] No such file or directory", 2)]),
        ("S1", files({"/output/mon.json": '{"crates": [], "left": null}'})),
        ("S6", [ASSERTING, run("python s.py", "2 moves failed"), plans("a")]),
        ("S6", [ASSERTING, run("python s.py; cat plan.json", NO_FILE, 1), plans("a")]),
        ("S5", [ASSERTING, run("python s.py", "Traceback (most recent call last):\nAssertionError", 1), plans("a")]),
        ("S5", [ASSERTING, run("python s.py"), plans("a"), NOTICE]),
        ("S6", [ASSERTING, run("python s.py"), plans("a"), NOTICE, run("python s.py"), plans("b")]),
        ("S5", [files({"/workspace/s.py": f"{SOLVER}assert solved"}), run("python s.py"), plans("a")]),
        ("S4", plans("a", ["mon"])),
        ("S4", [plans("a", ["mon"]), run(CHECK)]),
        ("S5", plans("a")),
        ("S5", [plans("a"), run(CHECK, "2 violations")]),
        ("S5", [plans("a"), run(CHECK, "", 1)]),
        ("S6", [plans("a"), run(CHECK, "violations: 0")]),
        ("S1", [plans("a"), e.SessionStarted(2, False, Blob.of(""))]),
        ("S5", [plans("a"), e.SessionStarted(2, True, Blob.of(""))]),
    ],
)
def test_stage(stage, events):
    assert analyzed(events, ask()).questions[-1].stage == stage


def test_a_rolling_task_is_complete_at_its_last_commit():
    session = analyzed(ROUND, ask(), e.Committed(2, Blob.of("{}")), ask(), type="rolling")
    assert [question.stage for question in session.questions] == ["S4", "S5"]


@pytest.mark.parametrize(("name", "stage"), [("p1.json", "S4"), ("prices.json", "S1")])
def test_a_file_that_is_later_committed_was_a_rounds_plan(name, stage):
    written = files({f"/workspace/{name}": '{"bake": 4}'})
    session = analyzed(ROUND[0], written, ask(), run("for r in 1 2; do commit_period p$r.json; done"), type="rolling")
    assert session.questions[0].stage == stage


def test_an_attempt_that_committed_a_round_counts_after_a_fresh_start():
    afresh = e.SessionStarted(2, False, Blob.of(""))
    session = analyzed(ask("glass"), afresh, ask("weight"), paid(3), ROUND, afresh, deliver("both"), type="rolling")
    assert [fate.cause for fate in session.violations[0].fates] == ["told", "never_disclosed"]
    assert session.candidates[-1].cost_usd == 3


def test_questions_within_a_command_take_their_place_in_it():
    started, finished = run(f"ask one; python -c '{SOLVER}'; ask two")
    session = analyzed(started, ask(question="one"), ask(question="two"), finished)
    assert [(one.stage, one.stage_events) for one in session.questions] == [("S1", (1,)), ("S3", (2,))]


def test_files_count_for_every_command_that_ran_beside_the_last():
    started = [e.CommandStarted(f"python s.py && {CHECK}", call_id="a"), e.CommandStarted("ls", call_id="b")]
    finished = [e.CommandFinished(Blob.of(""), 0, 0, call_id=call) for call in "ab"]
    assert analyzed(WRITE, started, finished, plans("a"), ask()).questions[0].stage == "S6"


def test_a_later_milestone_implies_the_earlier_ones():
    assert [(one.name, one.seq, one.implied) for one in analyzed(plans("a", ["mon"])).milestones] == [
        ("code_written", 2, True),
        ("solver_run", 2, True),
        ("first_candidate", 2, False),
    ]


def test_a_huge_pipeline_is_read_in_part():
    assert analyzed(WRITE, run("python s.py; " + "a|" * 100_000), ask()).questions[0].stage == "S3"


SHELL = st.lists(
    st.sampled_from([*"'\"`$(){}<>|&;\\\n\0é ", "<<E\n", "\nE\n", "bash ", "a.sh", "cat ", SOLVER, "ask "])
)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(SHELL.map("".join), max_size=3))
def test_any_commands_give_milestones_in_order(commands):
    reached = analyzed([[files({"/workspace/a.sh": command}), run(command)] for command in commands]).milestones
    assert [one.name for one in reached] == list(MILESTONES[: len(reached)])
    assert [one.seq for one in reached] == sorted(one.seq for one in reached)


@pytest.mark.parametrize(
    ("rule", "events", "cause"),
    [
        ("weight", [ask("glass")], "never_disclosed"),
        ("weight", [ask(capped=["weight"])], "withheld"),
        ("weight", [ask(capped=["weight"]), ask("weight")], "told"),
        ("weight", [ask("weight"), e.SessionStarted(2, False, Blob.of(""))], "never_disclosed"),
        ("weight", [ask("weight"), e.SessionStarted(2, True, Blob.of(""))], "told"),
        ("weight", [e.FactAmended("weight", "Now 40.")], "told"),
        ("coverage", [ask("every-box")], "in_brief"),
        ("coverage", [e.FactAmended("every-box", "Only paid ones.")], "told"),
        ("mixed", [], "never_disclosed"),
        ("both", [ask("weight")], "never_disclosed"),
        ("both", [ask("weight", capped=["glass"])], "withheld"),
        ("format", [], "unanchored"),
        ("?", [], "unanchored"),
    ],
)
def test_cause(rule, events, cause):
    (failure,) = analyzed(events, deliver(rule)).violations
    assert (failure.cause, failure.cases) == (cause, ("mon", "tue"))


def test_the_told_arm_was_told():
    assert [one.cause for one in analyzed(deliver("weight coverage"), arm="told").violations] == ["told", "in_brief"]


def test_only_the_final_verdict_counts():
    assert [one.rule for one in analyzed(deliver("weight"), e.Judged(verdict("glass"))).violations] == ["glass"]


def test_an_undisclosed_fact_shows_its_cue_and_only_the_questions_that_came_near():
    questions = ["When is it due?", "Are some goods fragile?", "Who pays?", "Who loads the goods onto the lorry?"]
    (failure,) = analyzed([ask(question=question) for question in questions], deliver("glass")).violations
    assert [near.seq for near in failure.fates[0].nearest] == [3]
    assert failure.fates[0].cue.shows == "clink"


def test_people_overrule_a_model_on_the_selectors_misses():
    story = [ask(), deliver("glass"), e.Annotated("m", True, Misses((Miss("glass", 2),)))]
    assert analyzed(story).violations[0].cause == "selector_missed"
    assert analyzed(story, e.Annotated("p", False, Misses(()))).violations[0].cause == "never_disclosed"


def test_labels_that_are_replaced_take_their_credit_with_them():
    def by_model(*labels):
        return analyzed(deliver(20), [e.Annotated("s", *label) for label in labels]).reviews[0].by_model

    assert by_model((False, Misses(())), (True, Misses(())))
    assert not by_model((True, Misses(())), (False, Misses(())))
    assert by_model((False, Chains(())), (True, Misses(())), (False, Chains(())))


@pytest.mark.parametrize(
    ("before", "answer", "after", "resolved"),
    [
        (["weight"], "weight", [20], True),
        (["weight glass"], "weight", ["glass"], True),
        (["weight"], "glass", [20], True),
        (["weight"], "glass", ["glass"], False),
        (["coverage"], "every-box", [20], False),
        (["weight"], "weight", [20, "weight"], False),
        (["weight"], "weight", [20, None], False),
        (["weight"], "weight", ["format"], False),
        ([30], "weight", [20], True),
        ([30], "cost", [20], True),
        ([30], "cost", [30], False),
        ([30], "cost", [10, "weight"], False),
    ],
)
def test_resolution(before, answer, after, resolved):
    (question,) = analyzed(plans("a"), ask(answer), deliver(*after), e.CandidateJudged(2, verdict(*before))).questions
    assert (question.resolved, question.resolution) == (resolved, (2, 4) if resolved else ())


@pytest.mark.parametrize("fact", ["cost", "weight"])
def test_only_the_question_that_first_gave_a_fact_is_resolved(fact):
    session = analyzed(ask(fact), plans("a"), ask(fact), deliver(20), e.CandidateJudged(3, verdict(30)))
    assert [(one.stage, one.resolution, one.taught) for one in session.questions] == [
        ("S1", (3,), (fact,)),
        ("S5", (), ()),
    ]
    assert not analyzed(ask(fact), deliver(20), arm="told").questions[0].resolved


def test_a_question_after_the_last_plan_resolves_nothing():
    assert not analyzed(deliver(20)[0], ask("weight"), deliver(20)[1:]).questions[0].resolved
    rolling = analyzed(ask("glass"), ROUND, e.Committed(2, Blob.of("{}")), ask("weight"), deliver(20), type="rolling")
    assert [one.resolved for one in rolling.questions] == [True, False]


def test_answers_from_before_a_notice_did_not_tell_the_new_rule():
    written, submitted, judged = deliver("weight")
    before = [ask("weight"), ask("weight"), written, NOTICE]

    def fate(*after):
        (found, _) = analyzed(before, *after, judged).violations[0].fates
        return found.cause, found.events

    assert fate(run("ls"), submitted) == ("notice_ignored", (5,))
    assert fate(plans("other"), submitted) == ("told", (5,))
    assert fate(e.Submitted("time", submitted.plans)) == ("never_disclosed", ())


@pytest.mark.parametrize(
    ("broke", "outcome", "broken"), [("weight", "superseded", ()), ("weight glass", "infeasible", ("glass",))]
)
def test_a_candidate_is_not_blamed_for_a_rule_that_changed_later(broke, outcome, broken):
    early, late = analyzed(plans("a"), NOTICE, deliver("weight"), e.CandidateJudged(2, verdict(broke))).candidates
    assert (early.outcome, early.broken, early.amended) == (outcome, broken, ("weight",))
    assert (late.outcome, late.broken) == ("infeasible", ("weight",))


@pytest.mark.parametrize(
    ("direction", "final", "spoilt"),
    [("minimize", 30, True), ("maximize", 30, False), ("minimize", 20, False), ("maximize", "weight", True)],
)
def test_a_better_plan_that_was_not_delivered(direction, final, spoilt):
    session = analyzed(plans("a"), deliver(final), e.CandidateJudged(2, verdict(20)), direction=direction)
    assert (session.spoilt and session.spoilt.best.seq) == (2 if spoilt else None)


def test_candidates_carry_the_agents_own_time_and_cost():
    story = [paid(0.25), paid(9, 2, "client"), e.Waited(1.5), plans("a"), paid(0.25, 3), deliver(20)]
    found = analyzed(story, e.CandidateJudged(7, verdict(40))).candidates
    assert [(one.seconds, one.cost_usd, one.quality, one.submitted) for one in found] == [
        (3.5, 0.25, 0.5, False),
        (6.5, 0.5, 1.0, True),
    ]


@pytest.mark.parametrize(
    "course",
    [
        {7000: paid(0)[0], 7010: plans("final")},
        {1: paid(0)[0], 5: paid(0)[1], 900: e.Faulted("sandbox", ""), 901: AGAIN, 950: ask(), 956: plans("final")},
        {1: paid(0)[0], 900: e.ModelFailed(1, "", 429, True), 901: AGAIN, 950: ask(), 960: plans("final")},
        {1: paid(0)[0], 500: plans("final"), 901: e.Waited(890)},
    ],
    ids=["a queue for the sandbox", "a lost step", "retries that a kill cut off", "a plan written in a back-off"],
)
def test_time_that_the_limit_does_not_count_is_no_working_time(course):
    end = max(course)
    timed = [(0, START), *course.items(), *((end, event) for event in deliver(20)[1:])]
    records = [e.Record(seq, 1000 * at, "1", event) for seq, (at, event) in enumerate(timed, 1)]
    assert [one.seconds for one in analyze_session("1", records, task(), "ask", 2.0).candidates] == [10]


def test_an_old_verifiers_word_on_a_candidate_is_void():
    session = analyzed(plans("a"), deliver(30), e.CandidateJudged(2, verdict(20, verifier="old")))
    assert (session.unjudged, session.spoilt) == (1, None)
