"""An arena in which agents take on operations research projects. docs/python.md describes this API.

    results = arena.run("grocery-delivery", model="openai/gpt-5", repeats=3, log="first.db")
    results = arena.load("first.db", "second.db")

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from arena.version import __version__

if TYPE_CHECKING:
    from arena.agents.python import AgentSession, CommandResult
    from arena.api.env import Env
    from arena.api.results import Results, load
    from arena.api.running import run
    from arena.errors import UsageError, WriteFailed
    from arena.outside.host import Step
    from replays.log import LogError

__all__ = [
    "AgentSession",
    "CommandResult",
    "Env",
    "LogError",
    "Results",
    "Step",
    "UsageError",
    "WriteFailed",
    "__version__",
    "load",
    "run",
]

_MODULES = {
    "run": "arena.api.running",
    "load": "arena.api.results",
    "Results": "arena.api.results",
    "Env": "arena.api.env",
    "Step": "arena.outside.host",
    "AgentSession": "arena.agents.python",
    "CommandResult": "arena.agents.python",
    "UsageError": "arena.errors",
    "WriteFailed": "arena.errors",
    "LogError": "replays.log",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
