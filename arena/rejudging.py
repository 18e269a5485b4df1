"""Judges a log's submissions again."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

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
from arena.scopes import for_each
from arena.setup import models_of, set_up
from replays.events import Judged
from replays.scores import Scores, score
from sandboxes.spec import Report, SandboxLost
from scenarios.load import load_tasks
from scenarios.task import Task
from verifiers.worker import TaskFault


async def rejudge(path: Path, names: Sequence[str], references: str | None, report: Report) -> tuple[Scores, bool]:
    """`names` are the log's tasks, or folders. Gives the scores, and whether every submission could be judged."""
    async with open_book(path) as book:
        logged = book.tally
        references = references or logged.settings.references
        settings = structs.replace(logged.settings, entrants=(), client_model=None, references=references)
        if settings.sandbox != "container":  # The others all judge on this machine, and need no cluster to do so.
            settings = structs.replace(settings, sandbox="local", launcher={})
        places = [name for name in names if name not in logged.tasks]
        found = {place: {task.name for task in load_tasks([place], settings.size)} for place in places}
        if strays := [place for place, tasks in found.items() if not tasks & logged.tasks.keys()]:
            raise UsageError(f"{path} has no task from {strays[0]}; it has {', '.join(logged.tasks)}")
        tasks = reload_tasks(logged, set(names).union(*found.values()) or logged.tasks, places, settings)
        async with open_providers(models_of(settings)) as providers:
            setup = await set_up(settings, tasks, path, report)
            async with setup.open_run(book, providers) as run:
                whole = [await _rejudge_task(run, task, report) for task in tasks]
        return score(logged, book.recorder.head), all(whole)


async def _rejudge_task(run: Run, task: Task, report: Report) -> bool:
    """A task's new verdicts and references are committed together, so that no score mixes the old with the new."""
    sessions = [one for one in run.tally.sessions.values() if one.submitted and one.task == task.name]
    journals = [Journal(run.recorder, standing) for standing in sessions]
    verdicts: dict[Journal, Judged] = {}

    async def judge(journal: Journal) -> None:
        try:
            verdicts[journal] = await judge_submission(run, journal)
        except (TaskFault, SandboxLost, ModelFault) as fault:
            report(f"session {journal.standing.id} cannot be judged: {fault}")

    await for_each(journals, run.settings.concurrency, judge)
    if any(journal.standing.verdicts and journal not in verdicts for journal in journals):
        report(f"{task.name} keeps its verdicts and references")
        return False
    loaded, was = describe(task), run.tally.tasks[task.name]
    if set(loaded.references.values()) == {None}:  # The log's came from a file that was given to an earlier rejudging.
        loaded = structs.replace(loaded, references=was.references)
    if loaded.references != was.references:
        report(f"{task.name} has new references")
    if loaded != was:
        run.recorder.note(None, loaded)
    for journal, verdict in verdicts.items():
        journal.note(verdict)
    await run.recorder.flush()
    await for_each(verdicts, run.settings.concurrency, partial(judge_candidates, run))
    return len(verdicts) == len(journals)
