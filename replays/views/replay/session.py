"""One session of a log, read without reading the others."""

from replays.analysis.stages import milestones
from replays.log import Log, LogError
from replays.scoring.scores import SessionScore, score_session
from replays.state.attempt import counted
from replays.state.run import RunState
from replays.views.replay.steps import Step, Steps


class Replay:
    def __init__(self, log: Log, session: str) -> None:
        self.steps = Steps()
        self._log, self._session = log, session
        self._run_state = RunState(log.session(None))
        if not self._read():
            raise LogError(f"{log.path}: no session {session!r}. Leave SESSION out to list them")

    @property
    def score(self) -> SessionScore:
        state = self._run_state.sessions[self._session]
        return score_session(state, self._run_state.tasks[state.task], self._run_state.settings.quality_cap)

    def step(self, number: int) -> Step:
        if not 1 <= number <= len(self.steps):
            has = f"steps 1 to {len(self.steps)}" if self.steps else "not started"
            raise LogError(f"{self._log.path}: no step {number}; session {self._session} has {has}")
        return self.steps[number - 1]

    def refresh(self) -> bool:
        """Take in what a live run has added, and say whether there was anything."""
        self._log.refresh()
        return self._read()

    def _read(self) -> bool:
        known = self.steps.records
        records = list(self._log.session(self._session, after=known[-1].seq if known else 0))
        for record in records:
            self._run_state.apply(record)
            self.steps.apply(record)
        if records:
            task = self._run_state.tasks[self._run_state.sessions[self._session].task]
            self.steps.mark_stages(milestones(counted(self.steps.records), task))
        return bool(records)
