"""`arena serve`, through a plain WebSocket client."""

import json
import signal
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from arena import load
from replays import events as e
from tests.support import BEST, deliver, wait_for


@contextmanager
def serving(arena, *args):
    with arena.start("serve", *args, "--log", arena.log, "--port", 0, "--arm", "no-ask") as server:
        try:
            url, token = (server.stdout.readline().split()[1] for _ in range(2))

            def client(token=token, **options):
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                return connect(f"ws{url[4:]}/ws", additional_headers=headers, proxy=None, open_timeout=60, **options)

            yield client
            server.send_signal(signal.SIGTERM)
            _, said = server.communicate(timeout=120)
            assert (server.returncode, "Traceback" in said) == (130, False), said
        finally:
            server.kill()


def call(client, kind, **data):
    client.send(json.dumps({"type": kind, "data": data}))
    return json.loads(client.recv(300))["data"]


def test_sessions_bad_messages_and_guards(arena, task):
    with serving(arena, task, "--concurrency", 1) as client:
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


def test_a_silent_client_is_given_up(arena, task):
    with serving(arena, task, "--idle-timeout", 2) as client, client() as one:
        call(one, "reset")
        assert "given up" in json.loads(one.recv(60))["data"]["message"]
