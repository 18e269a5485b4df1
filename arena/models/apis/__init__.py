"""The three model APIs. Each module says how its API spells the things in `shapes.Api`."""

from collections.abc import Mapping

from arena.models.apis import chat, messages, responses
from arena.models.apis.shapes import Api

APIS: Mapping[str, Api] = {"openai": chat, "openai-responses": responses, "anthropic": messages}
