"""`arena serve`, through a plain WebSocket client."""

import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from arena import load
from replays import events as e
from tests.outside.served import call, serving
from tests.support import BEST, deliver, events, wait_for


def test_sessions_bad_messages_and_guards(arena, task):
    with serving(arena, task, "--concurrency", 1) as (client, _):
        for options, status in ({"token": None}, 401), ({"token": "x"}, 401), ({"origin": "http://localhost"}, 403):
            with pytest.raises(InvalidStatus, match=str(status)), client(**options):
                pass
        with client() as one:
            assert "no session yet" in call(one, "step", command="ls")["message"]
            assert "is served here" in call(one, "reset", task=str(task))["message"]
            assert "crates are dear" in call(one, "reset", task="crates")["observation"]["output"]
            for bad in {}, {"command": 1}, {"command": "ls", "submit": True}, {"comand": "ls"}:
                assert call(one, "step", **bad)["code"] == "VALIDATION_ERROR"
            one.send("{")
            assert json.loads(one.recv())["data"]["code"] == "INVALID_JSON"
            with client() as other:
                assert json.loads(other.recv(60))["data"]["code"] == "CAPACITY_REACHED"
            assert call(one, "step", command=deliver(BEST))["reward"] is None
            assert call(one, "state") == {"episode_id": "1", "step_count": 1, "task": "crates"}
            assert call(one, "step", submit=True)["reward"] == 1
            assert "is over" in call(one, "step", submit=True)["message"]
            call(one, "reset")
            one.send(json.dumps({"type": "step", "data": {"command": "sleep 3000"}}))
            wait_for(arena.log, e.CommandStarted, 2)
        with client() as after:  # The place is free again, though that command never ended.
            assert not call(after, "reset")["done"]
            with pytest.raises(ConnectionClosed):
                call(after, "step", command="x" * 2**21)
    outcomes = [one["outcome"] for one in load(arena.log).scores()["sessions"]]
    assert outcomes == ["feasible", "unfinished", "unfinished"]
    assert events(arena.log, e.RunEnded)


def test_a_silent_client_is_given_up(arena, task):
    with serving(arena, task, "--idle-timeout", 2) as (client, _), client() as one:
        call(one, "reset")
        assert "given up" in json.loads(one.recv(60))["data"]["message"]
