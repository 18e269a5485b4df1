"""One session of a log, read without reading the others."""

from collections.abc import Sequence

from msgspec import structs

from replays.analysis.candidates import candidates
from replays.analysis.stages import milestones
from replays.log import Log, LogError
from replays.scoring.scores import SessionScore, score_session
from replays.state.attempt import counted
from replays.state.experiment import Experiment
from replays.state.plans import plan_versions
from replays.state.run import RunState, SessionState
from replays.views.replay.steps import Step, Steps


class Replay:
    def __init__(self, log: Log, session: str, shown_as: SessionState | None = None) -> None:
        """`shown_as` has the names that the session goes by among several logs."""
        self.steps = Steps()
        self._log, self._session, self._shown_as = log, session, shown_as
        self._run_state = RunState(log.session(None))
        if not self._read():
            raise LogError(f"{log.path}: no session {session!r}. Leave SESSION out to list them")

    @property
    def score(self) -> SessionScore:
        state = self._run_state.sessions[self._session]
        own = score_session(state, self._run_state.tasks[state.task], self._run_state.settings.quality_cap)
        if not (shown := self._shown_as):
            return own
        return structs.replace(own, id=shown.id, task=shown.task, entrant=shown.entrant, repeat=shown.repeat)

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
            own, cap = counted(self.steps.records), self._run_state.settings.quality_cap
            self.steps.mark_stages(milestones(own, task))
            self.steps.mark_candidates(candidates(self._session, own, plan_versions(own, task), task, cap))
        return bool(records)


def find_replay(logs: Sequence[Log], session: str) -> Replay:
    if len(logs) == 1:
        return Replay(logs[0], session)
    experiment = Experiment(logs)
    if session not in experiment.state.sessions:
        raise LogError(
            f"no session {session!r}. Of several logs, an id is LOG:ID, such as 2:1. Leave it out to list them"
        )
    return Replay(*experiment.locate(session), experiment.state.sessions[session])
