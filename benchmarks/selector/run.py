"""Measures a selector on model-labelled questions: python -m benchmarks.selector.run [SET...]

A set is a folder of labelled questions, such as held-out/english, or `fishing`, `checklists` or `drafts`. To measure
the model selector, write its requests with --requests, have a model answer them, and give the file to --answers.
"""

import argparse
import json
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from time import process_time
from typing import NamedTuple

import trio

from benchmarks.selector.labelled import HERE, Labelled, labelled
from orsim import grounding, selector
from orsim.client import Client
from orsim.controller import Policy
from orsim.exchange import Exchange
from orsim.model import Complete
from scenarios.load import load_tasks
from scenarios.task import Task

SETS = "held-out/bundled", "held-out/english", "held-out/chinese", "held-out/cross", "fishing", "checklists", "drafts"
POLICY = Policy("paper", 10_000)


class Trial(NamedTuple):
    asked: Labelled
    wanted: set[str]
    exchange: Exchange


class Recorded:
    """Stands for the selector's model. It collects the requests, and replies with the answers that it was given."""

    def __init__(self, answers: Path | None) -> None:
        lines = map(json.loads, answers.read_text().splitlines()) if answers else None
        self.answers = lines and {line["id"]: line["reply"] for line in lines}
        self.requests: dict[str, dict[str, str]] = {}

    async def __call__(self, system: str, user: str) -> str:
        if system != selector.PROMPT:
            return ""  # The facts' own text is sent.
        key = sha256(f"{system}{user}".encode()).hexdigest()[:10]
        self.requests[key] = {"id": key, "system": system, "user": user}
        return "[]" if self.answers is None else self.answers[key]


async def trials(some: Iterable[Labelled], model: Complete | None) -> list[Trial]:
    """Each question is a session's first."""
    return [
        Trial(one, wanted, await Client(one.ledger, one.brief, POLICY, model).answer(question, ()))
        for one in some
        for question, wanted in one.questions.items()
    ]


def figures(results: Sequence[Trial]) -> str:
    counts = Counter[str]()
    for asked, wanted, exchange in results:
        required, selected = {fact.id for fact in asked.facts if fact.required}, set(exchange.selected)
        counts.update(
            wanted=len(wanted),
            found=len(wanted & selected),
            selected=len(selected),
            required=len(wanted & required),
            required_found=len(wanted & required & selected),
            unanswerable=not wanted,
            kept=not wanted and not selected & required,
            real=bool(wanted),
            turned_away=bool(wanted) and exchange.too_general,
        )
    shares = {
        "recall of required facts": ("required_found", "required"),
        "recall of all facts": ("found", "wanted"),
        "precision": ("found", "selected"),
        "unanswerable that draw no required fact": ("kept", "unanswerable"),
        "answerable turned away": ("turned_away", "real"),
    }
    said = (
        f"{name} {counts[part] / counts[of]:.3f} of {counts[of]}" for name, (part, of) in shares.items() if counts[of]
    )
    return ", ".join([f"{len(results)} questions", *said])


async def interview(task: Task | Labelled, questions: Sequence[str], model: Complete | None) -> list[Exchange]:
    """One session. Recorded answers cannot follow a history, so a model meets each question as the first."""
    client, history = Client(task.ledger, task.brief, POLICY, model), list[Exchange]()
    for question in questions:
        history.append(await client.answer(question, () if model else history))
    return history


async def drain(tasks: Sequence[Task | Labelled], questions: Sequence[str], model: Complete | None) -> str:
    drawn, required, empty = 0, 0, []
    for task in tasks:
        history = await interview(task, questions, model)
        wanted = {fact.id for fact in task.ledger.facts if fact.required}
        drawn += len(wanted & {fact for exchange in history for fact in exchange.disclosed})
        required += len(wanted)
        empty += [not exchange.disclosed for exchange in history]
    return f"{len(questions)} questions, {fmean(empty):.3f} get nothing, and draw {drawn} of {required} required facts"


def drafts() -> list[str]:
    ledgers = {one.name: one.ledger for one in labelled("tuning/english")}
    rejected: dict[bool, list[bool]] = {True: [], False: []}
    for one in tomllib.loads((HERE / "held-out/drafts.toml").read_text())["drafts"]:
        rejected[one["invented"]].append(
            bool(grounding.flaws(one["draft"], ledgers[one["ledger"]].named(one["facts"])))
        )
    return [
        f"{sum(some)} of {len(some)} {'invented' if bad else 'faithful'} rejected" for bad, some in rejected.items()
    ]


async def measure(name: str, names: list[str], model: Complete | None, misses: bool) -> list[str]:
    if name == "drafts":
        return drafts()
    if name in ("fishing", "checklists"):
        tasks = [task for task in load_tasks(names, "demo") if isinstance(task, Task)]
        if name == "fishing":
            fishing = tomllib.loads((HERE / "held-out/fishing.toml").read_text())
            ledgers = {"english": tasks, "chinese": list(labelled("held-out/chinese"))}
            return [f"{language}: {await drain(ledgers[language], some, model)}" for language, some in fishing.items()]
        return [
            f"{path.stem}: {await drain(some, list(filter(str.strip, path.read_text().splitlines())), model)}"
            for path in sorted((HERE / "held-out/checklists").glob("*.txt"))
            if (some := [task for task in tasks if task.scenario == path.stem])
        ]
    results = await trials([one for one in labelled(name) if not names or one.name in names], model)
    wrong = [
        f"  {exchange.question!r}: wanted {sorted(wanted)}, selected {list(exchange.selected)}"
        for _, wanted, exchange in results
        if misses and wanted != set(exchange.selected)
    ]
    return [figures(results), *wrong]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="these tasks or ledgers")
    parser.add_argument("--misses", action="store_true", help="list them; a set read this way is no longer held out")
    parser.add_argument("--requests", type=Path, help="write JSON Lines of id, system and user")
    parser.add_argument("--answers", type=Path, help="read JSON Lines of id and reply")
    options = parser.parse_args()
    model = Recorded(options.answers) if options.requests or options.answers else None
    for name in options.sets:
        start = process_time()
        lines = await measure(name, options.only, model, options.misses)
        if not options.requests:
            print(f"{name} ({process_time() - start:.0f} s of CPU)", *lines, sep="\n", flush=True)
    if model and options.requests:
        options.requests.write_text("".join(f"{json.dumps(one)}\n" for one in model.requests.values()))


if __name__ == "__main__":
    trio.run(main)
