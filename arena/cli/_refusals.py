"""Turns the errors that a user can mend into one message and an exit status."""

import errno
import sys

from arena.errors import UsageError, WriteFailed
from replays.log import LogError, Tampered
from replays.terminal import safe
from sandboxes.spec import SetupError
from scenarios.task import TaskError


def exit_if_expected(error: Exception) -> None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        error = WriteFailed(f"cannot write {error.filename or 'the output'}: {error.strerror}")
    if isinstance(error, UsageError | TaskError | LogError | SetupError | WriteFailed):
        print(f"arena: {safe(str(error))}", file=sys.stderr)
        sys.exit(1 if isinstance(error, Tampered | WriteFailed) else 2)
