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


KINDS = {
    "shell": Kind("shell", "needed"),
    "claude-code": Kind("claude_code", "needed"),
    "codex": Kind("codex", "needed"),
    "command": Kind("command", "optional"),
    "consultant": Kind("controls", "none"),
    "silent": Kind("controls", "none"),
    "greedy": Kind("controls", "none"),
    "idle": Kind("idle", "none"),
}


async def prepare_agent(entrant: "Entrant", tasks: Sequence["Task"], report: "Report") -> "Agent":
    """Install what the agent needs, or raise `UsageError` or `SetupError`, before any session starts."""
    agent: Agent = await import_module(f"{__name__}.{KINDS[entrant.agent].module}").prepare(entrant, tasks, report)
    return agent
