import json

import pytest
from msgspec.structs import replace

from arena.annotate import rubric
from arena.annotate.sheet import read_sheet
from arena.errors import UsageError
from replays import events as e
from replays.state.experiment import open_experiment
from tests.analysis.story import START, ask, deliver, paid, run, write_log
from tests.mocks import ModelServer, Refuse, Say
from tests.support import ROOT, events

# Its commands start at events 5 and 7, and its question is event 9.
STORY = [run("python s.py", "KeyError", 1), run("python t.py"), ask(question="Is any of it fragile?"), deliver("glass")]
SHEET = """\
session,label,events,H,C,A,E,U,fact,note
1,chain,6 7,3,2.0,2,1,2,,"Clé manquante, 键"
1,CON,7,,,,,,,
1,selector_missed,9,,,,,,glass,
"""


def shown(asked):
    return [json.loads(line) for line in asked.user.splitlines() if line.startswith('{"event"')]


def annotator(asked):
    """Finds an opportunity in each failed command, and a miss in the first question."""
    if asked.system == rubric.MISSES:
        return json.dumps({"misses": [{"fact": "glass", "question": shown(asked)[0]["event"]}]})
    failed = [line["event"] for line in shown(asked) if "exit 1" in line.get("Result", "")]
    chains = [{"opportunity": seq, **{letter: {"grade": 2, "events": [seq]} for letter in "HCE"}} for seq in failed]
    mistakes = [{"category": "CON", "events": [seq]} for seq in failed[:1]]
    return f"```json\n{json.dumps({'chains': chains, 'mistakes': mistakes})}\n```"


@pytest.fixture
def log(arena):
    return write_log(arena.log, [("x", "a", STORY)])


@pytest.fixture
def long_log(arena):
    return write_log(arena.log, [("x", "a", [[run(f"try {n}", "z" * 900, 1) for n in range(40)], deliver(20)])])


def annotate(arena, script, *flags, status=0):
    with ModelServer(script) as server:
        result = arena("annotate", arena.log, "--model", "openai/mock", *flags, status=status, env=server.env)
    return result, server.requests


def test_a_model_labels_and_no_score_changes(arena, log):
    before = arena.json("score", log)
    annotate(arena, annotator)
    assert arena.json("score", log) | {"head": None} == before | {"head": None}
    assert {call.role for call in events(log, e.ModelCalled)} == {"annotator"}
    found = arena.json("analyze", log)
    assert found["violations"][0]["cause"] == "selector_missed"
    assert found["chains"][0]["shares"]["HC"] == 1  # E does not count without A.
    assert "openai/mock (model-labelled)" in arena("analyze", log).stdout
    assert annotate(arena, annotator)[1] == []
    assert len(annotate(arena, annotator, "--again")[1]) == 2


def test_the_agents_model_goes_unnamed(arena):
    call, reply = paid(1)
    story = [replace(call, model="openai/gpt-4.1"), reply, run("codex exec", "model: gpt-4.1\nprovider: arena")]
    fault = e.Faulted("model", "openai/gpt-4.1 at the server: overloaded")
    write_log(arena.log, [("x", "a", [story, fault, e.SessionStarted(2, True, START.instructions), deliver(20)])])
    _, (asked,) = annotate(arena, annotator)
    assert "overloaded" in asked.user and "gpt-4.1" not in asked.user and "openai" not in asked.user


def test_the_annotator_gets_the_facts_as_amended(arena):
    write_log(arena.log, [("x", "a", [e.FactAmended("every-box", "A change."), deliver(20)])])
    _, (asked,) = annotate(arena, annotator)
    assert "every-box: Only paid boxes are packed." in asked.user


def test_a_label_that_cites_no_real_event_is_sent_back(arena, log):
    invented = json.dumps({"chains": [], "mistakes": [{"category": "CON", "events": [999]}]})
    result, requests = annotate(arena, lambda asked: invented, status=1)
    assert "event 999 is not in" in requests[1].user and "event 999" in result.stderr
    assert not events(log, e.Annotated)


def test_a_long_transcript_is_read_in_parts_and_resumed(arena, long_log):
    def small(asked):
        return Refuse(400, "maximum context length exceeded") if len(asked.user) > 12_000 else annotator(asked)

    def failing(asked):
        return Refuse(400, "closed") if "try 20" in asked.user and len(asked.user) <= 12_000 else small(asked)

    annotate(arena, failing, status=1)
    assert arena.json("analyze", long_log)["chains"] == []
    _, requests = annotate(arena, small)
    assert not any('"try 0"' in asked.user for asked in requests)
    assert '{"opportunity":' in requests[-1].user
    assert arena.json("analyze", long_log)["chains"][0]["opportunities"] == 40


def test_a_reading_stops_at_its_budget(arena, long_log):
    with ModelServer(annotator) as server:
        flags = "--model", "openai/gpt-5", "--window", 8000, "--max-cost", 0.0001
        assert "--max-cost was reached" in arena("annotate", long_log, *flags, status=1, env=server.env).stderr
    assert len(server.requests) == 1


def test_a_reading_whose_cost_is_unknown_stops_under_a_budget(arena, long_log):
    with ModelServer(lambda asked: Say(annotator(asked), metered=False)) as server:
        flags = "--model", "openai/gpt-5", "--window", 8000, "--max-cost", 5
        result = arena("annotate", long_log, *flags, status=1, env=server.env)
    assert "--max-cost cannot be kept" in result.stderr and "for an unknown sum" in result.stdout
    assert len(server.requests) == 1


def test_sources_are_compared(arena, log):
    annotate(arena, annotator)
    (sheet := arena.folder / "my labels.csv").write_text(SHEET.replace(",", ";"), "utf-8-sig", newline="\r\n")
    arena("annotate", log, "--labels", sheet)
    found = arena.json("analyze", log)
    ours = {one["aspect"]: one for one in found["agreement"] if one["sources"] == ["my labels", "openai/mock"]}
    assert {aspect: (one["items"], one["observed"]) for aspect, one in ours.items()} == {
        "opportunities": (2, 1),
        "depth": (1, 0),
        "grades": (2, 0.5),
        "categories": (8, 1),
        "misses": (1, 1),
    }
    assert (ours["opportunities"]["kappa"], found["chains"][0]["step_quality"]) == (1, 0.5)
    assert found["reviews"][0]["chains"][0]["note"] == "Clé manquante; 键"

    sheet.write_text("session,label\n1,no_chains\n")
    arena("annotate", log, "--labels", sheet)
    review = arena.json("analyze", log)["reviews"][0]
    assert (review["chains"], len(review["mistakes"]), review["by_model"]) == ([], 1, False)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("7,CON,5", "no session '7'"),
        ("1,CON,99", "event 99 is not in this session's transcript; `arena replay LOG 1`"),
        ('1,CON,"5,7"', "with spaces between them"),
        ("1,OOPS,5", "'OOPS' is none of"),
        ("1,chain,7,3,,2", "end at the first step"),
        ("1,chain,5,1", "already has a chain"),
        ("1,chain,9,1", "an opportunity is a command"),
        (
            "1,selector_missed,9,,,,,,weight",
            "'weight' is not an undisclosed fact behind a rule that this session broke (glass)",
        ),
    ],
)
def test_one_bad_row_refuses_the_sheet(arena, log, row, message):
    (sheet := arena.folder / "labels.csv").write_text(SHEET + row)
    error = arena("annotate", log, "--labels", sheet, status=2).stderr
    assert "labels.csv, line 5" in error and message in error
    assert not events(log, e.Annotated)


@pytest.mark.parametrize(
    "text",
    [
        f'"Labels, by session; first pass"\n\n{SHEET}',
        f"sep=,\n{SHEET}",
        SHEET.replace("6 7", '"6, 7"'),
        SHEET.replace("session,label", '"Session", "Label"'),
    ],
    ids=["title", "Excel's first line", "events as a replay prints them", "quoted header"],
)
def test_a_sheet_as_people_save_it_gives_the_same_labels(log, tmp_path, text):
    def read(content):
        (tmp_path / "labels.csv").write_text(content)
        with open_experiment([log]) as experiment:
            return read_sheet(tmp_path / "labels.csv", experiment, "me", False)

    assert read(text) == read(SHEET)
    with pytest.raises(UsageError, match=f"line {len(text.splitlines()) + 1}:"):
        read(f"{text}1,OOPS")


def test_the_published_rubric_is_the_one_in_use():
    page = (ROOT / "docs/analyses.md").read_text()
    texts = [*rubric.STEPS.values(), *rubric.CATEGORIES.values(), *(" | ".join(row) for row in rubric.GRADES.values())]
    assert [text for text in texts if text not in page] == []
