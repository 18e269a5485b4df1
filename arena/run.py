"""What the sessions of one run share."""

from collections.abc import Mapping

from msgspec import Struct

from arena.models import Providers
from arena.recorder import Recorder
from replays.log import Log
from replays.settings import Settings
from replays.tally import Tally
from sandboxes.spec import Launcher, Spec
from scenarios.task import Task
from verifiers.judge import Judge


class Run(Struct, frozen=True):
    tasks: Mapping[str, Task]
    launcher: Launcher
    spec: Spec
    judge: Judge
    providers: Providers
    recorder: Recorder
    tally: Tally  # Up to date with all that the recorder has noted.
    earlier: Log  # For reading a session's earlier attempts.

    @property
    def settings(self) -> Settings:
        return self.tally.settings

    @property
    def budget_spent(self) -> bool:
        budget = self.settings.limits.max_run_cost
        spent = (dollars for role, dollars in self.tally.dollars.items() if role != "annotator")
        return budget is not None and sum(spent) >= budget
