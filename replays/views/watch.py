"""A live run, seen from another process: what each session is doing, what it has spent, and who waits."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta

from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.live import Live
from rich.table import Table
from rich.text import Text

from replays import events as e
from replays.log import Log
from replays.state.run import Phase, RunState, SessionState
from replays.terminal import dollars, table
from replays.views.replay.keyboard import keyboard
from replays.views.replay.session import Replay
from replays.views.replay.text import OUTCOMES, one_line
from replays.views.replay.viewer import POLL_SECONDS, view

KEYS = "↑↓ choose  space/b page  enter replay (q there comes back)  q quit"
ORDER: tuple[Phase, ...] = ("working", "judging", "waiting", "done")
LONGEST = 200  # Characters of a command.


class Watch:
    def __init__(self, log: Log, clock: Callable[[], float]) -> None:
        """`clock` gives the seconds since the Unix epoch."""
        self._log, self._clock = log, clock
        self._state = RunState()
        self._doing: dict[str, tuple[str, int]] = {}  # By session, with when it began.
        self._ended: str | None = None
        self._seq, self._at = 0, 0
        self._page = 1
        self.chosen: str | None = None
        self.refresh()

    def refresh(self) -> None:
        self._log.refresh()
        for record in self._log.records(after=self._seq):
            self._state.apply(record)
            self._seq, self._at = record.seq, record.at
            if record.session and (doing := _doing(record.event)):
                self._doing[record.session] = doing, record.at
            elif isinstance(record.event, e.RunEnded | e.RunResumed):
                self._ended = getattr(record.event, "reason", None)
        self.chosen = self.chosen or next((one.id for one in self._sessions()), None)

    def press(self, key: str) -> None:
        moves = {"down": 1, "j": 1, "up": -1, "k": -1, " ": self._page, "page down": self._page}
        moves |= {"b": -self._page, "page up": -self._page}
        if self.chosen and key in moves:
            ids = [one.id for one in self._sessions()]
            self.chosen = ids[max(0, min(ids.index(self.chosen) + moves[key], len(ids) - 1))]

    def snapshot(self) -> Group:
        return Group(self._heading(), self._table(self._sessions()))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        sessions, self._page = self._sessions(), max(1, console.height - 4)
        at = next((at for at, one in enumerate(sessions) if one.id == self.chosen), 0)
        first = at - at % self._page
        grid = self._table(sessions[first : first + self._page], width=console.width)
        if sessions:
            grid.rows[at - first].style = "reverse"
        yield from (self._heading(), grid, Text(KEYS, "dim", no_wrap=True))

    def _sessions(self) -> list[SessionState]:
        return sorted(self._state.sessions.values(), key=lambda one: ORDER.index(one.phase))

    def _heading(self) -> Text:
        phases = Counter(one.phase for one in self._state.sessions.values())
        counts = ", ".join(
            f"{phases[phase]} {'queued' if phase == 'waiting' else phase}" for phase in ORDER if phases[phase]
        )
        budget = self._state.settings.limits.max_run_cost
        spent = dollars(sum(self._state.dollars.values())) + (f" of {dollars(budget)}" if budget else "")
        # A run that was killed leaves no word of it.
        status = f"The run ended: {self._ended}" if self._ended else f"Last event {self._since(self._at)} ago"
        return Text(f"{counts or 'No sessions'} · {spent} spent · {status}", "bold")

    def _table(self, sessions: list[SessionState], width: int | None = None) -> Table:
        grid = table("Session", "Entrant", "Task", "Calls", "Asked", "Cost", "For", left=3)
        grid.add_column("Doing", ratio=1)
        grid.width = width
        for column in grid.columns:
            column.no_wrap, column.overflow = True, "ellipsis"
        for column in grid.columns[1:3]:
            column.max_width = width and width // 6
        queue = (one.id for one in self._state.sessions.values() if one.phase == "waiting")
        places = {session: place for place, session in enumerate(queue, 1)}
        for one in sessions:
            doing, since = self._doing.get(one.id, ("", 0))
            active = one.phase in ("working", "judging") and not self._ended
            if one.phase == "waiting":
                doing = f"queued, {places[one.id]} of {len(places)}"
            elif not active:
                doing = f"{one.outcome}: {one.fault.cause[:LONGEST]}" if one.fault else one.outcome
            spend, style = one.spend["agent"], OUTCOMES[one.outcome] if one.phase == "done" else ""
            figures = str(spend.calls), str(one.questions), dollars(spend.cost), self._since(since) if active else ""
            grid.add_row(*map(one_line, (one.id, one.entrant, one.task)), *figures, Text(one_line(doing), style))
        return grid

    def _since(self, at: int) -> str:
        return str(timedelta(seconds=max(0, round(self._clock() - at / 1000))))


def _doing(event: e.Event) -> str | None:
    """What a session does from this event on, if the event changes that."""
    match event:
        case e.SessionStarted():
            return "waiting for a sandbox"
        case e.ModelCalled():
            return "waiting for its model" if event.role == "agent" else f"waiting for the {event.role}"
        case e.ModelFailed(retried=True):
            return f"waiting to call again: {event.cause[:LONGEST]}"
        case e.CommandStarted():
            return f"{'$' if event.tool == 'bash' else event.tool} {event.command[:LONGEST]}"
        case e.Answered(exchange):
            return f"asked: {exchange.question[:LONGEST]}"
        case e.Submitted():
            return "being judged"
    return None


def watch(log: Log, console: Console, clock: Callable[[], float]) -> None:
    watcher = Watch(log, clock)
    while session := _choose(watcher, console):
        view(Replay(log, session), console, following=True)


def _choose(watcher: Watch, console: Console) -> str | None:
    """Show the run until the user opens a session, or quits."""
    with keyboard() as pressed, Live(watcher, console=console, screen=True, auto_refresh=False) as live:
        while True:
            watcher.refresh()
            live.refresh()
            for key in pressed(POLL_SECONDS):
                if key in ("q", "\n"):
                    return watcher.chosen if key == "\n" else None
                watcher.press(key)
