"""A model's reasoning and tool calls, as each API words them, reach every view."""

import json

import pytest

from arena.annotate.subject import Subject
from arena.annotate.transcript import entries
from replays import events as e
from replays.blob import Blob
from replays.replies import ReplyParts, parts_of
from replays.scoring.scores import score
from replays.state.experiment import open_experiment
from replays.views.export.atif import trajectory
from replays.views.replay.cards import blocks
from replays.views.replay.steps import Steps, document
from tests.views.logs import GOOD, MODEL, finished, session_log, start

THOUGHT = "The crates may be too heavy."
CALLS = {"a": ("Bash", {"command": "ls", "description": "Look"}), "b": ("submit", {})}
SCHEMA = {"type": "object"}
CHAT = [{"id": key, "function": {"name": name, "arguments": json.dumps(given)}} for key, (name, given) in CALLS.items()]
CHAT_TOOL = {"type": "function", "function": {"name": "Bash", "parameters": SCHEMA}}
DETAILS = [{"type": "reasoning.text", "text": THOUGHT}, {"type": "reasoning.encrypted", "data": "xx"}]
REPLIES = {
    "chat": ({"choices": [{"message": {"reasoning_content": THOUGHT, "tool_calls": CHAT}}]}, CHAT_TOOL),
    "details": ({"choices": [{"message": {"reasoning_details": DETAILS, "tool_calls": CHAT}}]}, CHAT_TOOL),
    "messages": (
        {
            "content": [
                {"type": "thinking", "thinking": THOUGHT, "signature": "xx"},
                *(
                    {"type": "tool_use", "id": key, "name": name, "input": given}
                    for key, (name, given) in CALLS.items()
                ),
            ]
        },
        {"name": "Bash", "input_schema": SCHEMA},
    ),
    "responses": (
        {
            "reasoning": {"effort": "high"},
            "output": [
                {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]},
                *({"type": "function_call", "id": "fc", "call_id": one["id"], **one["function"]} for one in CHAT),
            ],
        },
        {"type": "function", "name": "Bash", "parameters": SCHEMA},
    ),
}


@pytest.mark.parametrize("api", REPLIES)
def test_every_view_has_them(tmp_path, api):
    reply, tool = REPLIES[api]
    called = e.ModelCalled(1, "agent", MODEL.name, None, 0, Blob.of("[]"), Blob.of(json.dumps({"tools": [tool]})))
    events = [
        called,
        e.ModelReplied(1, "", Blob.of(json.dumps(reply)), None, None),
        e.CommandStarted("ls", call_id="a"),
    ]
    events += [finished("x", call_id="a"), e.Submitted("submitted", {}), e.Judged(GOOD)]
    with open_experiment([session_log(tmp_path / "run.db", start(), *events)]) as experiment:
        steps, state = Steps(experiment.records("1")), experiment.state
        assert THOUGHT in next(entries(Subject(experiment, "1"), 0, 9999))[1]
        assert document(steps[1])["reasoning"] == THOUGHT
        assert [block.label for block in blocks(steps[1])][:3] == ["Reasoning", "Called Bash", "Called submit"]
        atif = trajectory(steps, score(state, "").sessions[0], state.settings.entrants[0], {}, "run")
    turn = atif["steps"][1]
    assert (turn["reasoning_content"], atif["agent"]["tool_definitions"]) == (THOUGHT, [CHAT_TOOL])
    assert {one["tool_call_id"]: (one["function_name"], one["arguments"]) for one in turn["tool_calls"]} == CALLS
    assert [(one["source_call_id"], one["content"]) for one in turn["observation"]["results"]] == [("a", "x")]


@pytest.mark.parametrize("reply", ["", "[]", '{"choices": [{"message": 1}]}', '{"content": [{"type": []}, 2]}'])
def test_a_reply_of_another_shape_has_none(reply):
    assert parts_of(e.ModelReplied(1, "", Blob.of(reply), None, None)) == ReplyParts()
