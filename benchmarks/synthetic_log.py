"""Writes a made-up log, of the paper's size by default, on which to time the commands that read logs.

    python -m benchmarks.synthetic_log big.db
    python -m benchmarks.synthetic_log ten-times.db --repeats 50

No model and no solver runs, so its scores mean nothing. Its tasks exist nowhere else, so it cannot be resumed.
"""

import json
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice, product
from pathlib import Path
from random import Random

import click
import msgspec
import zstandard

from arena.recording.recorder import Recorder, create_log
from orsim.controller import decide
from orsim.exchange import Exchange
from orsim.ledger import Fact, Ledger
from orsim.refusals import refusals
from replays import events as e
from replays import labels
from replays.analysis.results import CATEGORIES
from replays.blob import Blob
from replays.chain import GENESIS
from replays.settings import Entrant, Model, Price, Settings
from replays.state.workspace import plan_path
from verifiers.verdict import CaseVerdict, Verdict, Violation

Entry = tuple[str | None, e.Event]
CASES = ("mon", "tue", "wed")
TOPICS = ("capacity", "breaks", "windows", "changeovers", "overtime", "priority", "cooling", "lots")
WORDS = "the model solver plan route shift order bound gap cost case rule check feasible next should load time".split()  # noqa: SIM905
FRAME = Blob.of(json.dumps({"tools": [{"name": "bash"}, {"name": "submit"}]}))
BATCH = 20_000


def write_log(path: Path, entries: Iterable[Entry]) -> Path:
    """A log of just these events, written without a run."""
    create_log(path, [])
    recorder, entries = Recorder(path, 0, GENESIS.hex()), iter(entries)
    with closing(sqlite3.connect(path)) as db, db:
        db.create_function("zstd", 1, zstandard.ZstdCompressor().compress)
        while [recorder.note(*entry) for entry in islice(entries, BATCH)]:
            for statement, rows in recorder.take():
                db.executemany(statement, rows)
    return path


def made_up_task(number: int) -> e.TaskLoaded:
    facts = [
        Fact(topic, f"Our rule on {topic} is number {number}.", f"The rule on {topic}", rules=(topic,), in_brief=not at)
        for at, topic in enumerate(TOPICS)
    ]
    return e.TaskLoaded(
        name=f"task-{number:02}",
        scenario=f"scenario-{number % 6 + 1}",
        problem_class=("routing", "scheduling", "blending")[number % 3],
        type="static",
        direction="minimize",
        size=None,
        brief="A made-up task.",
        ledger=Ledger(tuple(facts)),
        references=dict.fromkeys(CASES, 1000.0),
        groups={},
        source="synthetic",
        digest=f"{number:064x}",
        verifier=f"{number:064x}",
    )


def made_up_run(tasks: int, entrants: int, repeats: int, steps: int, seed: int = 0) -> Iterator[Entry]:
    models = [Model(f"openai/made-up-{n}", price=Price(n / 4, n * 1.5)) for n in range(1, entrants + 1)]
    everyone = tuple(Entrant(model.name.removeprefix("openai/"), "shell", model) for model in models)
    loaded = [made_up_task(number) for number in range(1, tasks + 1)]
    settings = Settings(tuple(task.name for task in loaded), everyone, repeats, concurrency=64, seed=seed)
    yield None, e.RunStarted(settings, {"or-arena": "synthetic"}, {})
    yield from ((None, task) for task in loaded)
    waiting = deque()
    for number, (repeat, task, entrant) in enumerate(product(range(1, repeats + 1), loaded, everyone), 1):
        yield str(number), e.SessionPlanned(task.name, entrant.name, repeat)
        waiting.append((str(number), _session(Random(f"{seed} {number}"), settings, task, entrant, steps)))
    yield from _interleaved(waiting, settings.concurrency, first=2 + tasks + len(waiting))
    yield None, e.RunEnded("finished")


def _interleaved(waiting: deque, concurrency: int, first: int) -> Iterator[Entry]:
    """Sessions take turns, as in a real run. Each is sent the `seq` of the event that it yielded last."""
    running, seq = deque(), first
    while waiting or running:
        while waiting and len(running) < concurrency:
            running.append((*waiting.popleft(), None))
        session, events, last = running.popleft()
        try:
            yield session, events.send(last)
        except StopIteration:
            continue
        running.append((session, events, seq))
        seq += 1


def _session(random: Random, settings: Settings, task: e.TaskLoaded, entrant: Entrant, steps: int):
    skill = Random(entrant.name).uniform(0.75, 1.05) - Random(task.name).uniform(0, 0.15)
    told, asked, output, source = set(), 0, "", _code(random, 120)
    failures, candidates = [], []
    yield e.SessionStarted(1, False, Blob.of(_prose(Random(task.name), 500)))
    for call in range(1, steps + 1):
        exchange, files, progress = None, {}, call / steps
        if random.random() < (0.6 if progress < 0.15 else 0.02):
            exchange = _exchange(random, settings, task.ledger, told, asked)
            command, asked = f"ask '{exchange.question}'", asked + 1
            told.update(exchange.disclosed)
        elif progress < 0.15:
            command = f"head -{call} /input/{random.choice(CASES)}.json"
        elif random.random() < 0.3:
            source[random.randrange(5, len(source))] = line = _code(random, 1)[-1]
            command, files = f"sed -i '$a {line}' solve.py", {"/workspace/solve.py": "\n".join(source)}
        else:
            command = "python solve.py"
            if call == steps or random.random() < 0.05:
                files = {plan_path(case): json.dumps(random.sample(range(400), 200)) for case in CASES}
        yield from _turn(random, entrant.model, call, command, output)
        if random.random() < 0.01 / steps:
            yield e.ModelCalled(call + 1, "agent", entrant.model.name, call, 2 * call, Blob.of("[]"), FRAME)
            yield e.ModelFailed(call + 1, "rate limit", 429, retried=False)
            yield e.Faulted("model", "rate limit")
            return
        if exchange:
            yield e.Answered(exchange)
        output, code = (exchange.reply, 0) if exchange else (_solver_log(random), int(random.random() < 0.1))
        seq = yield e.CommandFinished(Blob.of(output), len(output), code, call_id=f"call-{call}")
        failures += [seq] * code
        if files:
            changes = (e.FileChange(path, len(text), Blob.of(text)) for path, text in files.items())
            changed = yield e.FilesChanged(tuple(changes), ())
            if plan_path(CASES[0]) in files and call < steps:
                candidates.append(e.CandidateJudged(changed, _verdict(random, task, told, skill)))
    submitted = yield e.Submitted("submitted", {case: Blob.of(json.dumps([case, seq])) for case in CASES})
    yield e.Judged(_verdict(random, task, told, skill))
    for candidate in candidates:  # noqa: UP028 (a list cannot be sent a `seq`)
        yield candidate
    chains = (
        labels.Chain(one, (labels.Step(2, (submitted,)),) * random.choice((0, 1, 2, 4, 5, 5))) for one in failures
    )
    yield e.Annotated("synthetic", True, msgspec.to_builtins(labels.Chains(tuple(chains))))


def _turn(random: Random, model: Model, call: int, command: str, output: str) -> Iterator[e.Event]:
    said, usage = _prose(random, random.randint(5, 60)), e.Usage(900 + 450 * call, random.randint(50, 600))
    added = Blob.of(json.dumps([{"role": "tool", "content": output}]))
    yield e.ModelCalled(call, "agent", model.name, call - 1 or None, 2 * call - 2, added, FRAME)
    cost = (usage.input_tokens * model.price.input + usage.output_tokens * model.price.output) / 1e6
    yield e.ModelReplied(call, said, Blob.of(json.dumps({"content": said, "command": command})), usage, cost)
    yield e.CommandStarted(command, call_id=f"call-{call}")


def _exchange(random: Random, settings: Settings, ledger: Ledger, told: set[str], asked: int) -> Exchange:
    topics = tuple(random.sample(TOPICS, random.choice((1, 1, 1, 2, 5))))
    decision, texts = decide(settings.policy, ledger, told, asked, topics), {one.id: one.text for one in ledger.facts}
    reply = "\n".join([*map(texts.get, decision.disclosed), *refusals(ledger, decision)])
    return Exchange(f"What about {' and '.join(topics)}?", topics, decision.disclosed, decision.withheld, reply)


def _verdict(random: Random, task: e.TaskLoaded, told: set[str], skill: float) -> Verdict:
    broken = tuple(
        Violation(topic, f"the plan breaks the rule on {topic}", category)
        for topic, category in zip(TOPICS, CATEGORIES, strict=True)
        if random.random() < (1.02 - skill) * (0.08 if topic in told else 1.2)
    )
    if broken:
        return Verdict(tuple(CaseVerdict(case, "infeasible", None, broken) for case in CASES), task.verifier)
    cases = (CaseVerdict(case, "feasible", round(1000 + random.expovariate(skill / 40))) for case in CASES)
    return Verdict(tuple(cases), task.verifier)


def _prose(random: Random, words: int) -> str:
    return " ".join(random.choices(WORDS, k=words)).capitalize() + "."


def _code(random: Random, lines: int) -> list[str]:
    body = (f"model.add({' + '.join(random.sample(WORDS, 3))} <= {random.randrange(999)})" for _ in range(lines))
    return ["from ortools.sat.python import cp_model", "model = cp_model.CpModel()", *body]


def _solver_log(random: Random) -> str:
    """About 1 KB on average, with figures that compress as badly as a real solver's."""
    lines = (
        f"#{number:<4} {random.random() * 9:6.2f}s best:{random.random() * 2e3:<10.1f} next:[] default_lp (fixed)\n"
        for number in range(1 + int(random.expovariate(1 / 16)))
    )
    return "".join(lines)


@click.command(help=__doc__)
@click.argument("log", type=click.Path(path_type=Path))
@click.option("--tasks", default=31)
@click.option("--entrants", default=11)
@click.option("--repeats", default=5)
@click.option("--steps", default=100, type=click.IntRange(1), help="Model calls in each session.")
@click.option("--seed", default=0)
def main(log: Path, **shape: int) -> None:
    write_log(log, made_up_run(**shape))


if __name__ == "__main__":
    main()
