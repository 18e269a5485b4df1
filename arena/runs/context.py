"""What the sessions of one run share."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from arena.models import Providers
from arena.recording.recorder import Recorder
from arena.recording.session_log import SessionLog
from arena.runs.budget import money_left
from arena.sessions.agent import Agent
from arena.sessions.assignment import Assignment
from arena.sessions.equipment import Equipment
from replays.log import Log
from replays.settings import Settings
from replays.state.run import RunState, SessionState
from sandboxes.spec import Launcher
from scenarios.task import Task
from verifiers.judge import Judge


class Run(Struct, frozen=True):
    tasks: Mapping[str, Task]
    launcher: Launcher
    equipment: Equipment
    judge: Judge
    providers: Providers
    recorder: Recorder
    state: RunState  # Up to date with all that the recorder has noted.
    reader: Log
    agents: Mapping[str, Agent]  # By entrant.
    due: Sequence[SessionState]  # The sessions that this run is to play.

    @property
    def settings(self) -> Settings:
        return self.state.settings

    def assignment(self, session: SessionState) -> Assignment:
        return Assignment(
            task=self.tasks[session.task],
            logged_task=self.state.tasks[session.task],
            entrant=self.state.entrant(session.entrant),
            settings=self.settings,
            log=SessionLog(self.recorder, self.reader, session),
            launcher=self.launcher,
            equipment=self.equipment,
            judge=self.judge,
            providers=self.providers,
            run_budget_spent=lambda: money_left(self.state) <= 0,
        )
