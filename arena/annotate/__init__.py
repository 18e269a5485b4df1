"""Adds labels to a log, from a model or from a file. Labels are new events, and no score reads them."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from msgspec import Struct

from arena.annotate.annotator import Annotator
from arena.annotate.sheet import read_sheet, source_named
from arena.annotate.subject import BadLabel, Subject
from arena.errors import ModelFault, UsageError
from arena.models import open_providers, resolve
from arena.recording.recorder import Recorder, open_recorder
from arena.recording.session_log import SessionLog
from arena.scopes import for_each
from replays.events import ModelReplied, Record
from replays.settings import Model
from replays.state.experiment import Experiment, open_experiment
from replays.state.run import SessionState, Spend
from replays.terminal import counted


class Options(Struct, frozen=True):
    source: str | None
    concurrency: int
    window: int
    max_cost: float | None
    again: bool


class Outcome(Struct):
    source: str
    left: Counter[str]  # The sessions that are not labelled, by cause.
    labelled: int = 0
    already: int = 0
    dollars: float | None = 0.0


class OutOfMoney(Exception):
    pass


class _Budget:
    def __init__(self, most: float | None) -> None:
        self.spent = Spend()
        self._most = most

    def observe(self, record: Record) -> None:
        if isinstance(record.event, ModelReplied):
            self.spent.apply(record.event)

    def check(self) -> None:
        if self._most and self.spent.unpriced:
            raise OutOfMoney("the model reports no usage, so --max-cost cannot be kept")
        if self._most and self.spent.dollars >= self._most:
            raise OutOfMoney("--max-cost was reached")


async def by_model(path: Path, name: str, options: Options, say: Callable[[str], None]) -> Outcome:
    model = resolve(Model(name=name))
    if options.max_cost and not model.price:
        raise UsageError(f"--max-cost needs a price for {name}, and none is known")
    outcome = Outcome(source_named(options.source or name), Counter())
    budget = _Budget(options.max_cost)
    async with open_providers([model]) as providers, _opened(path) as (experiment, recorder):
        judged = [one for one in experiment.state.sessions.values() if one.verdicts]
        recorder.observers.append(budget.observe)
        annotator = Annotator(providers.of(model), outcome.source, options.window, budget.check)

        async def label(state: SessionState) -> None:
            log = SessionLog(recorder, experiment.logs[0], state)
            try:
                if await annotator.label(Subject(experiment, state.id), log, options.again):
                    outcome.labelled += 1
                    say(f"session {state.id} is labelled ({outcome.labelled + outcome.already}/{len(judged)})")
                else:
                    outcome.already += 1
            except (ModelFault, BadLabel, OutOfMoney) as fault:
                outcome.left[str(fault)] += 1
            await trio.lowlevel.checkpoint()

        await for_each(judged, options.concurrency, label)
        outcome.dollars = None if budget.spent.unpriced else budget.spent.dollars
    return outcome


async def from_sheet(path: Path, sheet: Path, source: str | None, by_model: bool) -> str:
    """All of the sheet's labels are added or, if one is wrong, none."""
    async with _opened(path) as (experiment, recorder):
        labels = read_sheet(sheet, experiment, source or sheet.stem, by_model)
        for session, event in labels:
            recorder.note(session, event)
    sources, sessions = sorted({event.source for _, event in labels}), {session for session, _ in labels}
    return f"Added the labels of {', '.join(sources)} to {counted(len(sessions), 'session')}."


@asynccontextmanager
async def _opened(path: Path) -> AsyncIterator[tuple[Experiment, Recorder]]:
    async with open_recorder(path) as recorder:
        with open_experiment([path]) as experiment:
            recorder.observers.append(experiment.state.apply)
            yield experiment, recorder
            await recorder.flush()
