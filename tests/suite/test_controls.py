from replays import events as e
from tests.support import events


def daq(scores):
    return {entrant["name"]: entrant["daq"] for entrant in scores["entrants"]}


def test_asking_earns_the_score(arena):
    agents = (f"--agent={name}" for name in ("consultant", "silent", "greedy", "floor", "idle"))
    scores = daq(arena.run("grocery-delivery", *agents, "--concurrency", 64))
    assert scores["consultant"] >= 0.95 > scores["greedy"] > 0.5
    assert scores["silent"] <= 0.3
    assert scores["idle"] == scores["floor"] == 0
    assert {event.fact for event in events(arena.log, e.FactAmended)} == {"bookings", "early-picks", "riders-licence"}


def test_the_controls_know_only_what_they_are_told(arena):
    told = arena.run("grocery-store-runs", "--agent", "silent", "--arm", "told")
    arena.log.unlink()
    unanswered = arena.run("grocery-store-runs", "--agent", "consultant", "--arm", "no-ask")
    assert [one["sessions"][0]["outcome"] for one in (told, unanswered)] == ["feasible", "infeasible"]


def test_a_task_of_another_scenario_is_refused(arena, task):
    assert "solves the bundled scenarios only" in arena("run", task, "--log", arena.log, status=2).stderr
    assert not arena.log.exists()
