"""What can go wrong, grouped by who has to act.

The user, before anything runs (exit 2): UsageError, TaskError, LogError, SetupError.
Nobody but `arena resume`, as one session's `error`: ModelFault, SetupFault, ClientFault, TaskFault, SandboxLost.
The whole run stops: WriteFailed, RunBudgetSpent.
"""


class UsageError(Exception):
    """A flag, setting or key is wrong. The message says which."""


class ModelFault(Exception):
    """A model service went on failing."""


class SetupFault(Exception):
    """An agent's program never got started."""


class WriteFailed(Exception):
    """The log cannot be written."""


class RunBudgetSpent(Exception):
    """The run has used its dollars. The session that learns of it stays unfinished, rather than scoring zero."""
