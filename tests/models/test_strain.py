"""Providers that refuse, stall or break. None of that may change a score."""

import random
import time

import pytest

from arena.models.provider import TRIES_IF_KEY_REFUSED
from replays import events as e
from replays.state.attempt import worked
from tests.mocks import Cut, ModelServer, Refuse, steps
from tests.support import BEST, HEAVY, WASTEFUL, deliver, events


@pytest.mark.slow
def test_64_sessions_score_as_in_a_clean_run_when_a_third_of_calls_fail(arena, task):
    plans = {"best": BEST, "wasteful": WASTEFUL, "heavy": HEAVY, "none": "{"}
    models = ["openai/best", "openai-responses/wasteful", "anthropic/heavy", "anthropic/none"]
    chance = random.Random(4)

    def clean(asked):
        return steps("echo 1", "echo 2", "echo 3", deliver(plans[asked.body["model"]]))(asked)

    def strained(asked):
        return Refuse(chance.choice([429, 500])) if chance.random() < 1 / 3 else clean(asked)

    def scores(script):
        arena.log = arena.folder / f"{script.__name__}.db"
        with ModelServer(script) as server:
            flags = [word for model in models for word in ("--model", model)]
            sessions = arena.run(task, *flags, "--repeats", 16, "--concurrency", 64, env=server.env)["sessions"]
        return [(one["id"], one["outcome"], one["quality"], one["model_calls"]) for one in sessions]

    expected = scores(clean)
    assert scores(strained) == expected and len(expected) == 64
    assert len(events(arena.log, e.ModelFailed)) > 64 * 5 / 4


def test_rate_limits_from_the_third_turn_on_are_an_error_in_every_export(arena, task):
    script = steps("true", "true", deliver(BEST))
    with ModelServer(lambda a: Refuse(429, headers={"retry-after": 0}) if a.turn >= 2 else script(a)) as server:
        scores = arena.run(task, "--model", "openai/mock", env=server.env, status=1)
    assert (scores["sessions"][0]["outcome"], scores["entrants"][0]["daq"]) == ("error", None)
    arena("export", arena.log, "--format", "sessions", "--out", "sessions.csv")
    assert ",error," in (arena.folder / "sessions.csv").read_text()


@pytest.mark.slow
def test_waits_and_slow_failures_are_not_working_time(arena, task):
    def script(asked):
        if asked.number == 1:
            time.sleep(5)
            return Cut(asked.finish())
        return Refuse(429, headers={"retry-after": 2}) if asked.number <= 4 else steps(deliver(BEST))(asked)

    with ModelServer(script) as server:
        scores = arena.run(task, "--model", "openai/mock", "--time-limit", 4, env=server.env)
    assert (scores["entrants"][0]["daq"], events(arena.log, e.Submitted)[0].ending) == (1, "submitted")


def test_retries_cut_off_by_a_kill_are_not_working_time():
    start, failed, work = e.SessionStarted(1, True, None), e.ModelFailed(1, "", 429, True), e.CommandStarted("")
    course = {0: start, 5: work, 6: failed, 20: e.Waited(13), 21: work, 30: failed, 90: failed, 500: start, 502: work}
    assert worked([e.Record(at, 1000 * at, "1", event) for at, event in course.items()]) == 21 - 5 - 13


def test_a_slow_reply_is_working_time_and_is_paid_for(arena, task):
    with ModelServer(lambda asked: time.sleep(2) or asked.run(deliver(BEST))) as server:
        [session] = arena.run(task, "--model", "openai/mock", "--time-limit", 1.5, env=server.env)["sessions"]
    assert (session["outcome"], session["ending"], session["output_tokens"]) == ("not_submitted", "time", 20)


def test_a_rejected_key_fails_that_entrant_alone(arena, task):
    script = steps(deliver(BEST))
    with ModelServer(lambda asked: Refuse(401) if asked.api == "messages" else script(asked)) as server:
        flags = "--model", "anthropic/mock", "--model", "openai/mock", "--repeats", 3, "--concurrency", 1
        sessions = arena.run(task, *flags, env=server.env, status=1)["sessions"]
    assert {(one["entrant"], one["outcome"]) for one in sessions} == {
        ("anthropic/mock", "error"),
        ("openai/mock", "feasible"),
    }
    assert [asked.api for asked in server.requests].count("messages") <= 3 * TRIES_IF_KEY_REFUSED
