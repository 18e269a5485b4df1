"""The seam between the client and a language model."""

import json
from collections.abc import Awaitable, Callable

TRIES = 3  # For a reply that is empty or cannot be read.
RECALLED = 5  # How many earlier questions a model is shown.

Complete = Callable[[str, str], Awaitable[str]]
"""One model call: a system prompt and a user message in, the reply's text out."""


class ClientFault(Exception):
    """The simulator could not answer. That is never the agent's doing."""


def as_data(**fields: object) -> str:
    """An agent's words reach a model only as JSON strings, which they cannot break out of."""
    return json.dumps(fields, ensure_ascii=False)


def without_thoughts(reply: str) -> str:
    """Some servers leave a reasoning model's thoughts in its reply, between <think> tags."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()
