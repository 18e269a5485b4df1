import json

import pytest

from scenarios.load import load_task
from scenarios.task import TaskError
from tests.episodes import bakery
from tests.episodes.bakery import PLAYER, commit
from tests.episodes.sessions import commits, play, search
from verifiers.inside import episodes
from verifiers.worker import TaskFault

AMENDED = bakery.FACTS + '[[amendments]]\nfact = "oven"\ntext = "The oven now bakes 7."\n'


def test_an_agent_that_follows_the_states_scores_as_worked_out(arena, tmp_path):
    session, output = play(arena, bakery.rolling(tmp_path), PLAYER + "\ncat /input/rounds/north/3/sold.txt")
    assert (session["outcome"], session["objective"], session["quality"]) == ("feasible", 15.5, 1.0)
    assert output.endswith('{"phase": "completed"}\n4 6')


def test_the_same_plan_locks_each_round_and_nothing_after_the_last(arena, tmp_path):
    session, output = play(
        arena, bakery.rolling(tmp_path), commit(6).strip() + " | true\n" + commit(6) * 3 + "echo status $?"
    )
    assert (session["objective"], session["quality"]) == (18, 15.5 / 18)
    assert [round for round, _ in commits(arena)] == [1, 2, 3]
    assert "protocol_error" in output
    assert output.endswith("status 1\n")


def test_a_plan_that_cannot_be_read_does_not_use_the_round(arena, tmp_path):
    good = '{"bake": 6}'
    seconds = ("{}", '{"bake": NaN}', '{"bake": 1e999}', '{"bake": "6"}')
    plans = ["", "[]", f'{{"north": {good}}}', *(f'{{"north": {good}, "south": {bad}}}' for bad in seconds)]
    tries = "".join(f"echo '{plan}' > bad.json; commit_period bad.json; echo status $?\n" for plan in plans)
    tries += "commit_period absent.json; echo status $?; commit_period; echo status $?\n"
    marked = f"""printf '\\xef\\xbb\\xbf{{"north": {good},\\r\\n"south": {good}}}' > 'plän 1.json'\n"""
    session, output = play(arena, bakery.rolling(tmp_path), tries + marked + "commit_period plän*\n" * 3)
    assert (output.count("status 1"), output.count("status 2")) == (len(plans) + 1, 1)
    assert "bake" not in output  # The episode's own exception could give a hidden format away.
    assert (session["objective"], len(commits(arena))) == (18, 3)


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("echo '[]' | tee /output/north.json /output/south.json", "not_submitted"),
        (commit(6) * 2, "infeasible"),
        (commit(6, 9) + commit(6) * 2, "infeasible"),
    ],
)
def test_failures(arena, tmp_path, command, outcome):
    session, output = play(arena, bakery.rolling(tmp_path), command)
    assert session["outcome"] == outcome
    assert "oven" not in output


def test_the_future_is_nowhere_in_the_sandbox(arena, tmp_path):
    episode = bakery.EPISODE.replace("sold.append(min(stock, demand))", "sold.append(demand)")
    task = bakery.rolling(tmp_path, {"future/north.json": "[771177, 882288, 5]", "verifier.py": episode})
    look = f"echo found $({search('771177', '882288', 'def episode')})\n"
    _, output = play(arena, task, look + commit(6) + look)
    found = [line for line in output.splitlines() if line.startswith("found")]
    assert found == ["found", "found /input/rounds/north/2/sold.txt"]


def test_an_amendment_arrives_with_its_round(arena, tmp_path):
    task = bakery.rolling(tmp_path, {"facts.toml": AMENDED + "round = 3\n"})
    _, output = play(arena, task, "echo 1 | tee /output/north.json > /output/south.json\n" + commit(6) * 3)
    replies = [json.loads(line) for line in output.splitlines()]
    assert ["bakes 7" in str(reply.get("notices")) for reply in replies] == [False, True, False]


def test_cases_may_end_in_different_rounds(arena, tmp_path):
    session, _ = play(arena, bakery.rolling(tmp_path, {"future/south.json": "[3]"}), PLAYER)
    assert session["objective"] == (21 + 4) / 2


@pytest.mark.parametrize(
    ("make", "changes", "cause"),
    [
        (bakery.rolling, {"facts.toml": AMENDED}, "needs a round"),
        (bakery.asof, {"facts.toml": AMENDED + "round = 2\n"}, "has a round, but"),
        (bakery.rolling, {"future/south.json": None}, "'south' must be in both cases/ and future/"),
        (bakery.asof, {"development/east.json": "[]"}, "'east' must be in both cases/ and development/"),
        (bakery.rolling, {"cases/state.json": "{}"}, "cannot have this name"),
    ],
)
def test_a_task_that_could_not_be_played_is_refused(tmp_path, make, changes, cause):
    with pytest.raises(TaskError, match=cause):
        load_task(str(make(tmp_path, changes)), "demo")


def test_a_changed_future_is_a_changed_task(tmp_path):
    def digest(changes):
        return load_task(str(bakery.rolling(tmp_path, changes)), "demo").digest

    assert digest({}) == digest({"verifier.py": bakery.EPISODE + "# mended"}) != digest({"future/north.json": "[1]"})


async def test_a_reference_played_without_the_future_is_judged_the_same(judge, tmp_path):
    task, module = bakery.rolling(tmp_path), {}
    exec(bakery.EPISODE + bakery.FILL_UP, module)
    paths = task / "cases/north.json", task / "future/north.json"
    decisions, result = episodes.play(module["episode"], *paths, {"oven": 8}, module["decide"])
    assert (decisions, result) == ([{"bake": 6}, {"bake": 4}, {"bake": 6}], {"objective": 21, "violations": []})
    assert (await judge(task, {"north": json.dumps(decisions)})).cases[0].objective == 21


@pytest.mark.parametrize(
    ("plan", "rule"),
    [("{}", "format"), ("[]", "format"), ([6, 6, 6, 6], "format"), ([6, None, 6], "format"), ([6, -1, 6], "oven")],
)
async def test_a_logged_plan_that_is_wrong_is_infeasible(judge, tmp_path, plan, rule):
    plan = plan if isinstance(plan, str) else json.dumps([{"bake": loaves} for loaves in plan])
    verdict = await judge(bakery.rolling(tmp_path), plan)
    assert (verdict.outcome, verdict.cases[0].violations[0].rule) == ("infeasible", rule)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import json", "import absent"),
        ("return cost", "return"),
        ("return cost", "return cots"),
        ('broken("oven"', 'broken("stove"'),
        ('{"stock": stock,', '{"stock": {stock},'),
    ],
)
async def test_a_broken_episode_is_the_tasks_fault(judge, tmp_path, old, new):
    task = bakery.rolling(tmp_path, {"verifier.py": bakery.EPISODE.replace(old, new)})
    with pytest.raises(TaskFault):
        await judge(task, json.dumps([{"bake": 9 if "stove" in new else 6}] * 3))


def test_the_time_limit_ends_a_rolling_session(arena, tmp_path):
    session, _ = play(arena, bakery.rolling(tmp_path), "sleep 30\n" + commit(6) * 3, "--time-limit", 0.5)
    assert session["outcome"] == "not_submitted"
