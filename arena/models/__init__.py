"""Model providers."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from arena.journal import Journal
from orsim.client import Complete
from replays.events import Role
from replays.settings import Model


def resolve(model: Model) -> Model:
    """The model with its endpoint and price filled in, as the log should record it. Raises `UsageError`."""
    return model


class Providers:
    def completer(self, model: Model, journal: Journal, role: Role) -> Complete:
        """Plain calls to `model`, logged and retried. They raise `ModelFault`, or for the client `ClientFault`."""
        raise NotImplementedError


@asynccontextmanager
async def open_providers(models: Iterable[Model]) -> AsyncIterator[Providers]:
    """Raises `UsageError` where a key is absent."""
    yield Providers()
