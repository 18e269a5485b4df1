"""The flags that `play` and `serve` share."""

from collections.abc import Callable
from typing import TypeVar

import click

from arena.cli._shared import COUNT
from arena.cli.run import run

F = TypeVar("F", bound=click.Command)
OF_A_SESSION = {"config", "size", "references", "client_model", "sandbox", "cpus", "memory_mib"}
OF_A_SESSION |= {"arms", "max_questions", "time_limit", "command_timeout"}


def with_session_flags(name: str) -> Callable[[F], F]:
    """`name` is the entrant's, by default."""

    def add(command: F) -> F:
        command.params += [
            click.Option(["--name"], help=f"The entrant's, in the log. [default: {name}]"),
            *(flag for flag in run.params if flag.name in OF_A_SESSION),
            click.Option(["--max-steps"], type=COUNT, help="Commands in a session. [default: 1000]"),
        ]
        return command

    return add
