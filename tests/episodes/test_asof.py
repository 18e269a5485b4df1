import json

import pytest

from tests.episodes import bakery
from tests.episodes.bakery import FILL_UP, delivered
from tests.episodes.sessions import play, search

WRITE = f"cat > fill.py <<'END'\n{FILL_UP}END\n"
DELIVER = f"tee /output/north.json > /output/south.json <<'END'\n{delivered(FILL_UP).decode()}\nEND\n"


def test_a_program_is_tried_on_one_window_and_judged_on_another(arena, tmp_path):
    tries = "backtest fill.py; backtest /output/south.json south; cat /input/rounds/south/1/state.json"
    session, output = play(arena, bakery.asof(tmp_path), WRITE + DELIVER + tries)
    north, south, again, example = map(json.loads, output.splitlines())
    assert north == {"case": "north", "ok": True, "dates": 3, "objective": 18, "printed": ""}
    assert (south["objective"], again, example["stock"]) == (4 + 1, south, 2)
    assert (session["outcome"], session["objective"], session["quality"]) == ("feasible", 15.5, 1.0)


def test_a_backtest_shows_the_programs_errors_and_no_rules(arena, tmp_path):
    programs = {"a": "print('so far'); 1 / 0", "b": "decide = lambda state: {'bake': 9}", "c": "decide = lambda _: {}"}
    lines = [f'echo "{text}" > {name}.py; backtest {name}.py north; echo $?' for name, text in programs.items()]
    _, output = play(arena, bakery.asof(tmp_path), "\n".join([*lines, "backtest a.py east 2> /dev/null; echo $?"]))
    raised, one, too_many, zero, malformed, also_one, usage = map(json.loads, output.splitlines())
    assert "ZeroDivisionError" in raised["error"]
    assert raised["printed"].startswith("so far\nTraceback")
    assert (too_many["objective"], malformed["ok"], [one, zero, also_one, usage]) == (27, False, [1, 0, 1, 2])
    assert "oven" not in output
    assert "bake" not in output


def test_an_amendment_follows_the_first_delivery(arena, tmp_path):
    facts = bakery.FACTS + '[[amendments]]\nfact = "oven"\ntext = "The oven now bakes 7."\n'
    _, output = play(
        arena, bakery.asof(tmp_path, {"facts.toml": facts}), "grep -sc bakes /input/notices.md\n" + DELIVER
    )
    assert output == "1\n"  # Nothing the first time, and the notice when the agent is run again.


async def test_a_program_that_searches_finds_only_the_past(judge, tmp_path):
    episode = bakery.EPISODE.replace("sold.append(min(stock, demand))", "sold.append(demand)")
    task = bakery.asof(tmp_path, {"future/north.json": "[771177, 882288, 993399]", "verifier.py": episode})
    source = f"""
import subprocess
found = []
def decide(state):
    searches = {[search(word) for word in ("771177", "882288", "993399", "stock, cost")]}
    found.append([bool(subprocess.run(line, shell=True, capture_output=True).stdout) for line in searches])
    if len(found) == 3:
        raise ValueError([sum(row) for row in found])
    return {{"bake": 1}}
"""
    verdict = await judge(task, {"north": delivered(source)})
    assert verdict.cases[0].violations[0].message.endswith("ValueError: [0, 1, 2]")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def decide(", "SyntaxError"),
        ("import absent", "ModuleNotFoundError"),
        ("", "has no attribute 'decide'"),
        ("def decide(state): raise SystemExit", "SystemExit"),
        ("import os\ndef decide(state): os._exit(0)", "ended its process"),
        ("def decide(state): return {'bake': float('nan')}", "ValueError"),
        ("def decide(state): return {'bake': 1, 'note': 'x' * (40 << 20)}", "more than 32 MiB"),
        ("def decide(state): return {'bake': 1, 'note': 'x' * (12 << 20)}", "more than 32 MiB"),
        ("def decide(state): return 6", "TypeError"),
        ("def decide(state): return {'bake': 9}", "cannot bake 9"),
    ],
)
async def test_a_program_that_fails_is_infeasible(judge, tmp_path, source, cause):
    [case, _] = (await judge(bakery.asof(tmp_path), {"north": delivered(source)})).cases
    assert case.outcome == "infeasible"
    assert cause in case.violations[0].message


@pytest.mark.parametrize("work", ["time.sleep(1)", "print('again' * 1000); time.sleep(0.001)"])
async def test_a_program_that_does_not_answer_in_time_is_infeasible(judge, tmp_path, work):
    source = f"import time\nend = time.time() + 30\ndef decide(state):\n    while time.time() < end: {work}"
    [case, _] = (await judge(bakery.asof(tmp_path, seconds=0.5), {"north": delivered(source)})).cases
    assert "took more than 0.5 s" in case.violations[0].message


@pytest.mark.parametrize("plan", ["", "{}", '{"solver_source": 1}', FILL_UP, b"\xff"])
async def test_a_delivery_without_a_program_is_infeasible(judge, tmp_path, plan):
    assert (await judge(bakery.asof(tmp_path), plan)).outcome == "infeasible"


async def test_a_program_has_the_toolbox_the_clients_files_and_a_memory(judge, tmp_path):
    source = """
import json, numpy
bakes = list(numpy.array([6, 4, 6]) + json.load(open("/input/north.json"))["stock"])
def decide(state):
    print("\\n" * 100_000)
    return {"bake": bakes.pop(0)}
"""
    verdict = await judge(bakery.asof(tmp_path), {"north": b"\xef\xbb\xbf" + delivered(source)})
    assert verdict.cases[0].objective == 21


@pytest.mark.parametrize(
    "abandon", ["timeout 1 backtest slow.py", "for _ in 1 2; do timeout 1 backtest slow.py & done"]
)
def test_an_abandoned_backtest_ends(arena, tmp_path, abandon):
    task = bakery.asof(tmp_path)
    command = (
        f"echo 'import time; time.sleep(600)' > slow.py; {abandon}; wait; timeout 50 ask 'Hello?' > /dev/null; echo $?"
    )
    assert play(arena, task, command)[1] == "0\n"
