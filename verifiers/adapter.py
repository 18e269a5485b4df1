"""All that differs between the two layouts of task, when they are played and judged."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from verifiers.episodes import Commit
from verifiers.examiner import Examiner
from verifiers.native import NativeAdapter
from verifiers.public.adapter import PublicAdapter
from verifiers.verifier import Verifier


class Adapter(Protocol):
    @property
    def examiner(self) -> type[Examiner]: ...

    @property
    def state_file(self) -> str:
        """The file under /input that holds the open round's state."""

    @property
    def commit_rules(self) -> str:
        """What an agent is told to put in a commit, and what becomes of a bad one."""

    def decisions(self, commits: Sequence[bytes]) -> dict[str, list[bytes]]:
        """What each case's episode is given. Raises one of UNREADABLE."""

    def state(self, states: Mapping[str, Any], round: int, over: bool) -> dict[str, Any]:
        """What the agent is shown, given the state of each case that is still open."""

    def plans(self, commits: Sequence[Commit]) -> dict[str, bytes]:
        """What the judge is given."""


def adapter_for(verifier: Verifier) -> Adapter:
    return PublicAdapter(verifier) if verifier.protocol == "public" else NativeAdapter(verifier)
