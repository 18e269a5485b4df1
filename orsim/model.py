"""The seam between the client and a language model."""

from collections.abc import Awaitable, Callable

Complete = Callable[[str, str], Awaitable[str]]
"""One model call: a system prompt and a user message in, the reply's text out."""


class ClientFault(Exception):
    """The simulator could not answer. That is never the agent's doing."""
