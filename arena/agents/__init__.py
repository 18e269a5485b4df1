"""Agents. To add one, write a module with `prepare`, and name it in KINDS."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from arena.sessions.agent import Agent
    from replays.settings import Entrant
    from sandboxes.spec import Report
    from scenarios.task import Task


class Kind(Struct, frozen=True):
    module: str
    model: Literal["needed", "optional", "none"]
    protocol: str | None = None  # The only model protocol that it speaks.
    defined_by: str | None = None  # The entrant's key that says what the agent is. No other kind takes that key.
    options: tuple[str, ...] = ()  # Further keys that no other kind takes.
    reads_exact_words: bool = False  # A script that could not follow a client whose replies a model words.
    trusted: bool = False  # It runs outside the sandbox.


KINDS = {
    "shell": Kind("shell", "needed"),
    "claude-code": Kind("claude_code", "needed"),
    "codex": Kind("codex", "needed", protocol="openai-responses"),
    "command": Kind("command", "optional", defined_by="command", options=("mount",)),
    "python": Kind("python", "optional", defined_by="function", trusted=True),
    "outside": Kind("outside", "optional", defined_by="driver", trusted=True),
    "consultant": Kind("controls", "none", reads_exact_words=True),
    "silent": Kind("controls", "none"),
    "fisher": Kind("controls", "none", reads_exact_words=True),
    "greedy": Kind("controls", "none", reads_exact_words=True),
    "floor": Kind("controls", "none", reads_exact_words=True),
    "idle": Kind("idle", "none"),
}
DEFAULT = "shell"  # For a model that is given no agent.
DEMO = ("consultant", "silent")  # For a run that is given neither.


async def prepare_agent(entrant: "Entrant", tasks: Sequence["Task"], report: "Report") -> "Agent":
    """Install what the agent needs, or raise `UsageError` or `SetupError`, before any session starts."""
    agent: Agent = await import_module(f"{__name__}.{KINDS[entrant.agent].module}").prepare(entrant, tasks, report)
    return agent
