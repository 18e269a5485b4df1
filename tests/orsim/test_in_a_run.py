"""The client through the real command line, with a mock model on loopback."""

import json
import tomllib

import pytest

from replays import events as e
from tests.mocks import ModelServer, Refuse
from tests.orsim.ledgers import chosen
from tests.support import BEST, SHARED, TASK, deliver, events, needs_shared, write_task

WORDS = f"Good question. {tomllib.loads(TASK['facts.toml'])['facts'][1]['text']}"
FIVE_RULES = {"facts.toml": "".join(f'[[facts]]\nid = "r{n}"\ntext = "Lane {n} is shut."\n' for n in range(11, 16))}


def client(asked):
    return chosen("weight", "method") if "catalogue" in json.loads(asked.user) else WORDS


@pytest.mark.parametrize("model", ["openai/mock", "openai-responses/mock", "anthropic/mock"])
def test_any_provider_can_play_the_client(arena, task, model):
    with ModelServer(client) as server:
        exchange = arena.json("ask", task, "How heavy?", "--client-model", model, env=server.env)
    assert exchange["reply"].startswith(WORDS)
    assert exchange["withheld"] == [{"fact": "method", "reason": "or_expert"}]


@pytest.mark.parametrize(("policy", "disclosed"), [("paper", 3), ("released", 5)])
def test_a_model_that_selects_everything_and_invents_figures(arena, tmp_path, policy, disclosed):
    def reckless(asked):
        catalogue = json.loads(asked.user).get("catalogue")
        return chosen(*(entry["id"] for entry in catalogue)) if catalogue else "Lanes 11, 12, 13, 14, 15, 99 are shut."

    task = write_task(tmp_path / "lanes", {"facts.toml": FIVE_RULES["facts.toml"] + 'rules = ["weight", "coverage"]'})
    with ModelServer(reckless) as server:
        flags = "--client-model", "openai/mock", "--client-policy", policy, "--agent-command", "ask Which lanes"
        [entrant] = arena.run(task, *flags, env=server.env)["entrants"]
    assert (entrant["client"], entrant["policy"]) == ("openai/mock", policy)
    [question] = arena.json("audit", arena.log)["questions"]
    assert question["reply"].count("is shut") == len(question["disclosed"]) == disclosed
    assert "99" in question["rejected_draft"] and "99" not in question["reply"]


def test_an_empty_reply_costs_no_question(arena, task):
    with ModelServer(lambda asked: client(asked) if asked.number % 2 == 0 else "") as server:
        flags = "--client-model", "openai/mock", "--max-questions", 1, "--agent-command"
        [session] = arena.run(task, *flags, f"ask Weight | grep Good && {deliver(BEST)}", env=server.env)["sessions"]
    assert session["outcome"] == "feasible"
    assert [question["rejected_draft"] for question in arena.json("audit", arena.log)["questions"]] == [None]


@pytest.mark.parametrize("reply", ["", Refuse(400)])
def test_a_client_that_goes_on_failing_makes_the_session_an_error(arena, task, reply):
    with ModelServer(lambda _: reply) as server:
        flags = "--client-model", "openai/mock"
        scores = arena.run(task, *flags, "--agent-command", f"ask Weight; {deliver(BEST)}", env=server.env, status=1)
        assert arena("ask", task, "Weight?", *flags, env=server.env, status=1).stderr.startswith("arena: ")
    assert [session["outcome"] for session in scores["sessions"]] == ["error"]
    assert ({fault.source for fault in events(arena.log, e.Faulted)}, events(arena.log, e.Answered)) == ({"client"}, [])


def test_the_arms_separate_failing_to_ask_from_failing_to_solve(arena, task):
    command = f"""{{ cat /input/brief.md; ask "How heavy may a crate be?"; }} | grep '50 kg' && {deliver(BEST)}"""
    scores = arena.run(task, "--arm", "no-ask", "--arm", "ask", "--arm", "told", "--agent-command", command)
    arms = {entrant["name"]: entrant["arm"] for entrant in scores["entrants"]}
    assert {entrant["arm"]: entrant["daq"] for entrant in scores["entrants"]} == {"no-ask": 0, "ask": 1, "told": 1}
    shares = {arms[row["entrant"]]: row["share"] for row in arena.json("audit", arena.log)["tasks"]}
    assert shares["no-ask"] == 0 < shares["ask"] <= shares["told"] == 1


@pytest.mark.parametrize(("question", "cause"), [(" ", "empty"), ("x" * 20_000, "longer"), ("heavy \udcff", "UTF-8")])
def test_a_bad_question_by_hand_is_refused(arena, task, question, cause):
    assert cause in arena("ask", task, question, status=2).stderr


def test_an_author_can_hear_the_amended_version(arena, tmp_path):
    change = '[[amendments]]\nfact = "weight"\ntext = "A crate may weigh at most 45 kg."\n'
    task = write_task(tmp_path / "t", {"facts.toml": TASK["facts.toml"] + change})
    said = arena("ask", task, "How heavy may a crate be?", "--amended").stdout
    assert "45 kg" in said and "50 kg" not in said


@needs_shared
def test_the_public_example(arena):
    exchange = arena.json("ask", SHARED / "example-task", "How full can the kiln be, and which algorithm should I use?")
    assert (exchange["disclosed"], exchange["withheld"][0]["reason"]) == (["kiln.clearance"], "or_expert")


def test_a_missing_model_is_found_before_any_paid_call(arena, task):
    with ModelServer(lambda _: pytest.fail("a call was made")) as server:
        env = server.env | {"ARENA_CACHE": str(arena.folder / "empty"), "HF_HUB_OFFLINE": "1"}
        refusal = arena("run", task, "--model", "openai/mock", "--log", arena.log, env=env, status=2)
    assert "could not be fetched" in refusal.stderr and not arena.log.exists()


def test_the_fisher_learns_no_rule_and_fails(arena):
    [entrant] = arena.run("grocery-store-runs", "--size", "demo", "--agent", "fisher")["entrants"]
    ledger = events(arena.log, e.TaskLoaded)[0].ledger
    told = {fact for answer in events(arena.log, e.Answered) for fact in answer.exchange.disclosed}
    assert (entrant["daq"], told) == (0, {ledger.objectives[0].id})
