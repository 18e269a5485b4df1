"""Judges a log's submissions again."""

from collections.abc import Sequence
from pathlib import Path

import trio
from msgspec import structs

from arena.book import open_book
from arena.candidates import judge_candidates
from arena.errors import ModelFault, UsageError
from arena.journal import Journal
from arena.judging import judge_submission
from arena.models import open_providers
from arena.reloading import reload_tasks
from arena.run import Run
from arena.runner import describe
from arena.setup import models_of, set_up
from replays.scores import Scores, score
from sandboxes.spec import Report, SandboxLost
from scenarios.load import load_tasks
from verifiers.worker import TaskFault


async def rejudge(path: Path, names: Sequence[str], references: str | None, report: Report) -> tuple[Scores, bool]:
    """`names` are the log's tasks, or folders. Gives the scores, and whether every submission could be judged."""
    async with open_book(path) as book:
        logged = book.tally
        references = references or logged.settings.references
        settings = structs.replace(logged.settings, entrants=(), client_model=None, references=references)
        places = [name for name in names if name not in logged.tasks]
        named = {*names, *(task.name for task in (load_tasks(places, settings.size) if places else ()))}
        if not (chosen := logged.tasks.keys() & (named or logged.tasks)):
            raise UsageError(f"{path} has none of these tasks; it has {', '.join(logged.tasks)}")
        tasks = reload_tasks(logged, chosen, places, settings)
        async with open_providers(models_of(settings)) as providers:
            setup = await set_up(settings, tasks, path, report)
            failed = await _judge_all(setup.run(book, providers), report)
        # Only now, so that `resume` never mixes two verifiers after a rejudging that was cut short.
        for task in map(describe, tasks):
            if task.name not in failed and task != logged.tasks[task.name]:
                book.recorder.note(None, task)
        return score(logged, book.recorder.head), not failed


async def _judge_all(run: Run, report: Report) -> set[str]:
    """Gives the tasks of which some submission could not be judged."""
    queue = (one for one in run.tally.sessions.values() if one.submitted and one.task in run.tasks)
    failed = set()

    async def work() -> None:
        for standing in queue:
            try:
                await judge_submission(run, journal := Journal(run.recorder, standing))
                await judge_candidates(run, journal)
            except (TaskFault, SandboxLost, ModelFault) as fault:
                failed.add(standing.task)
                report(f"session {standing.id} keeps its verdict: {fault}")

    async with trio.open_nursery() as workers:
        for _ in range(run.settings.concurrency):
            workers.start_soon(work)
    return failed
