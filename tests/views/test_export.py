import base64
import csv
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from msgspec.structs import replace
from uv import find_uv_bin

from benchmarks.synthetic_log import write_log
from orsim.exchange import Exchange
from replays import events as e
from replays.blob import Blob
from replays.labels import Mistake, Mistakes
from replays.log import open_log
from tests.mocks import ModelServer, steps
from tests.support import BEST, deliver
from tests.views.logs import FORMULA, SOLVER, called, replied, session_log, start

HARBOR = "harbor==0.26.0"


def export(arena, log, form, out="-", **options):
    return arena("export", log, "--format", form, "--out", out, **options)


def test_events_carry_their_payloads(arena, log):
    lines = [json.loads(line) for line in export(arena, log, "events").stdout.split("\n")[:-1]]
    with open_log(log) as opened:
        records = [(one.seq, one.session, type(one.event).__name__) for one in opened.records()]
    assert [(line["seq"], line["session"], line["kind"]) for line in lines] == records
    outputs = [line["event"]["output"] for line in lines if line["kind"] == "CommandFinished"]
    assert base64.b64decode(outputs[1]["base64"]).startswith(b"\xff\x00ok")
    assert outputs[-1]["text"] == "Infeasible\n"
    frames = [line["event"]["frame"] for line in lines if line["kind"] == "ModelCalled"]
    assert [frame.get("text") for frame in frames] == ['{"tools": []}', None, None]


def test_the_sheet_has_no_formula_and_no_zero_for_an_error(arena, log, tmp_path):
    assert "2 of them unscored" in export(arena, log, "sessions", "new/sessions.csv").stderr
    with (tmp_path / "new/sessions.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [(row["outcome"], row["feasible"], row["z"], row["objective"]) for row in rows] == [
        ("infeasible", "0", "0.0", ""),
        ("feasible", "1", "0.5", "-10.0"),
        ("error", "", "", ""),
        ("unfinished", "", "", ""),
    ]
    assert rows[0]["entrant"] == f"'{FORMULA}"
    assert "\x1b" not in rows[2]["cause"]


def test_sessions_questions_and_violations_are_flat_rows(arena, log):
    def rows(form):
        return list(csv.DictReader(io.StringIO(export(arena, log, form).stdout)))

    first, second, *_ = rows("sessions")
    assert (first["facts_required"], first["facts_obtained"], first["facts_missed"]) == ("2", "1", "height")
    assert (second["case_outcomes"], second["case_objectives"]) == ("feasible", "mon=-10.0")
    assert float(first["working_seconds"]) >= 0
    (question,), (violation,) = rows("questions"), rows("violations")
    assert (question["selected"], question["withheld"], question["useful"]) == ("weight; colour", "colour (cap)", "1")
    assert (violation["entrant"], violation["rule"], violation["cause"]) == (f"'{FORMULA}", "height", "never_disclosed")


def test_a_trajectory_is_the_conversation(arena, log, tmp_path):
    assert "1 session never started" in export(arena, log, "atif", "atif").stderr
    first, _, third = (json.loads(path.read_text()) for path in sorted((tmp_path / "atif").iterdir()))
    turns = [step for step in first["steps"] if step["source"] == "agent"]
    calls = [[call["tool_call_id"] for call in turn["tool_calls"]] for turn in turns]
    assert (calls, [turn["llm_call_count"] for turn in turns]) == (
        [["step-2"], ["a"], ["b", "c"], ["d"], ["e"]],
        [0, 1, 1, 0, 0],
    )
    assert turns[3]["tool_calls"][0]["arguments"] == {"file_path": "solve.py"}
    assert turns[3]["observation"]["results"][0]["content"] == SOLVER
    assert [step["kind"] for step in turns[1]["extra"]["then"]] == ["model", "question", "refused"]
    totals = first["final_metrics"]  # The client's call is not the agent's.
    assert (totals["total_prompt_tokens"], totals["total_cached_tokens"], totals["total_cost_usd"]) == (200, 80, 0.5)
    assert (third["extra"]["arena"]["outcome"], third["extra"]["arena"]["quality"]) == ("error", None)


def trajectory(arena, tmp_path, *events):
    export(arena, session_log(tmp_path / "one.db", start(), *events), "atif", "atif")
    return json.loads((tmp_path / "atif/1.json").read_text())


def test_a_command_belongs_to_the_reply_that_asked_for_it(arena, tmp_path):
    calls = called(1), called(2), replied(2, "A side call."), replied(1, "I will look.")
    turns = trajectory(arena, tmp_path, *calls, e.CommandStarted("ls", call_id="a"))["steps"]
    assert [turn["message"] for turn in turns if "tool_calls" in turn] == ["I will look."]


@pytest.mark.parametrize("role", ["client", "reviewer", "annotator"])
def test_a_trajectory_holds_no_fact_that_only_another_model_was_shown(arena, tmp_path, role):
    secret = Blob.of('["At most 2 m."]')
    call, reply = replace(called(1, role), added=secret), replace(replied(1, secret.text()), reply=secret)
    label = e.Annotated("m", True, Mistakes((Mistake("CON", (4,), secret.text()),)))
    answer = e.Answered(Exchange("How high?", (), (), (), "No idea.", secret.text(), ("At most 2 m.",)))
    found = trajectory(arena, tmp_path, call, reply, answer, label)
    assert "At most 2 m." not in json.dumps(found)
    assert [(one["kind"], one.get("cost")) for one in found["steps"][0]["extra"]["then"]] == [
        ("model", 0.25),
        ("question", None),
    ]


def test_trajectories_of_two_logs_are_not_mixed(arena, log, tmp_path):
    export(arena, log, "atif", "atif")
    export(arena, log, "atif", "atif")
    assert (
        "already holds 1.json" in export(arena, write_log(tmp_path / "empty.db", []), "atif", "atif", status=2).stderr
    )


@pytest.mark.parametrize("command", [("export", "--format", "events"), ("export", "--format", "sessions"), ("report",)])
def test_a_log_is_never_overwritten(arena, log, tmp_path, command):
    other = write_log(tmp_path / "other.db", [])
    (tmp_path / "link.csv").symlink_to(log)
    before = log.read_bytes(), other.read_bytes()
    for out in log, other, "link.csv", f"{log}-wal":
        assert "never overwritten" in arena(*command, log, "--out", out, status=2).stderr
    assert (log.read_bytes(), other.read_bytes()) == before
    assert "Is a directory" in arena(*command, log, "--out", tmp_path, status=2).stderr


def test_a_tampered_log_leaves_the_old_export_alone(arena, log, tmp_path):
    with closing(sqlite3.connect(log)) as db:
        db.executescript("DROP TRIGGER events_no_update; UPDATE events SET at = 0 WHERE seq = 30")
    (tmp_path / "out").write_text("old")
    assert "event 30 was edited" in export(arena, log, "events", "out", status=1).stderr
    assert ((tmp_path / "out").read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)


@pytest.mark.slow
def test_harbor_accepts_the_trajectories(arena, log, task, tmp_path):
    def uv(*args):
        subprocess.run([find_uv_bin(), "--quiet", *args], cwd=tmp_path, check=True)

    def validate(path):
        argv = [tmp_path / "harbor/bin/python", "-m", "harbor.utils.trajectory_validator", path]
        return subprocess.run(argv, capture_output=True, text=True)

    # Harbor asks for Python 3.12 and a hundred packages. Its validator runs on 3.11, with pydantic alone.
    uv("venv", "--python", sys.executable, "harbor")
    uv("pip", "install", "--python", "harbor", "pydantic")
    uv("pip", "install", "--python", "harbor", "--no-deps", "--python-version", "3.12", HARBOR)

    script = ("ask 'How heavy may a crate be?'", lambda asked: asked.run("false", deliver(BEST)))
    with ModelServer(steps(*script)) as server:
        arena.run(task, "--model", "openai/mock", "--model", "anthropic/mock", env=server.env)
    export(arena, arena.log, "atif", "atif/real")
    export(arena, log, "atif", "atif/eventful")
    paths = sorted(tmp_path.glob("atif/*/*.json"))
    assert [(result.returncode, result.stderr) for result in map(validate, paths)] == [(0, "")] * 5
    paths[0].write_text(paths[0].read_text().replace('"step_id": 2', '"step_id": 7'))
    assert validate(paths[0]).returncode == 1
