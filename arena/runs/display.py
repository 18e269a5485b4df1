"""Progress on standard error: a live panel in a terminal, and plain lines anywhere else."""

import sys
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import trio
from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from arena.runs.context import Run
from arena.sessions.machine import computing_at_once, takes_turns
from replays import events as e
from replays.scoring.scoreboard import leaderboard
from replays.scoring.scores import score, score_session
from replays.terminal import console, counted, safe
from sandboxes.scheduling.scheduler import scheduler_of

REFRESH_SECONDS = 0.5
DRAWING_SHARE = 0.02  # Of the loop's time, at most, however large the run.


class Display:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._console = console(sys.stderr)
        self._done = 0

    def say(self, line: str) -> None:
        if self._quiet:
            return
        with suppress(OSError):  # A run outlives a closed terminal or pipe.
            print(safe(line), file=sys.stderr, flush=True)

    async def follow(self, run: Run, due: int, task_status: trio.TaskStatus[None]) -> None:
        path, most = run.recorder.path, run.settings.concurrency
        running = f"Running {counted(due, 'session')}, up to {most} at once, into {path}"
        self.say(running if due else f"{path} has no session left to run")
        if due and takes_turns(run.settings):
            self.say(computing_at_once(run.settings, run.launcher.machines))
        run.recorder.observers.append(lambda record: self._observe(run, due, record))
        task_status.started()
        if self._quiet or not self._console.is_terminal:
            return
        began = trio.current_time()
        with suppress(OSError), Live(console=self._console, auto_refresh=False, transient=True) as live:
            while True:
                drawing = trio.current_time()
                live.update(self._panel(run, due, drawing - began), refresh=True)
                await trio.sleep(max(REFRESH_SECONDS, (trio.current_time() - drawing) / DRAWING_SHARE))

    def _observe(self, run: Run, due: int, record: e.Record) -> None:
        if not (isinstance(record.event, e.Judged | e.Faulted) and record.session):
            return
        state = run.state.sessions[record.session]
        if state.fault and state.worth_retrying(run.settings.limits.max_attempts):
            self.say(f"session {state.id} starts again: {state.fault.cause}")
            return
        self._done += 1
        one = score_session(state, run.state.tasks[state.task], run.settings.quality_cap)
        if one.cause or not self._console.is_terminal:
            detail = f" ({one.cause})" if one.cause else "" if one.quality is None else f", Q = {one.quality:.3f}"
            self.say(f"[{self._done}/{due}] session {one.id}, {one.entrant} on {one.task}: {one.outcome}{detail}")

    def _panel(self, run: Run, due: int, seconds: float) -> Group:
        states: Counter[str] = Counter(
            one.outcome if one.phase == "done" else one.phase for one in run.state.sessions.values()
        )
        schedulers = [scheduler_of(machine) for machine in set(run.launcher.machines)]
        states += Counter(computing=sum(one.computing for one in schedulers))
        states += Counter(waiting_for_cores=sum(one.waiting for one in schedulers))
        left = f", about {_clock(seconds * (due - self._done) / self._done)} left" if self._done else ""
        return Group(
            ProgressBar(total=max(due, 1), completed=self._done, width=60),
            Text(f"  {self._done}/{due} in {_clock(seconds)}{left}"),
            Text("  ".join(f"{count} {state.replace('_', ' ')}" for state, count in sorted(states.items()))),
            "",
            leaderboard(score(run.state, run.recorder.head)),
        )


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
