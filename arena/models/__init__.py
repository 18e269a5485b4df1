"""Calls to models. `apis` spell requests, a `Provider` sends them, and a `Caller` logs, retries and prices them."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import trio
from msgspec import structs

from arena.errors import ModelFault, UsageError
from arena.models.access import SHORTEST_REAL_KEY, Access, access
from arena.models.caller import Caller
from arena.models.prices import listed_price
from arena.models.provider import Gate, Provider
from arena.models.transports import Sdk
from arena.models.vendors import split_name
from arena.models.wire import CallFailure, encode
from arena.recording.session_log import SessionLog
from orsim.client import ClientFault, Complete
from replays.events import Role
from replays.settings import Model


def resolve(model: Model) -> Model:
    """The model with its endpoint and price filled in, as the log should record it. Raises `UsageError`."""
    api, where = split_name(model)[0], access(model)
    if len(where.key) >= SHORTEST_REAL_KEY and where.key.encode() in encode(model):
        raise UsageError("a model's settings are logged, so they may not hold its key; name a `key_variable`")
    if taken := sorted(model.parameters.keys() & {"model", "tools", api.HISTORY}):
        raise UsageError(f"`{taken[0]}` is for the agent to set, and cannot be a parameter of {model.name}")
    model = structs.replace(model, endpoint=where.shown)
    return model if model.price else structs.replace(model, price=listed_price(model), price_listed=True)


class Providers:
    def __init__(self) -> None:
        self._providers: dict[bytes, Provider] = {}
        self._sdks: dict[tuple[str, Access], Sdk] = {}
        self._gates: dict[str, Gate] = defaultdict(Gate)

    def of(self, model: Model) -> Provider:
        if (key := encode(model)) not in self._providers:
            way = _, where = split_name(model)[0].SDK, access(model)
            if way not in self._sdks:
                self._sdks[way] = Sdk(*way)
            self._providers[key] = Provider(model, where, self._sdks[way], self._gates[where.url])
        return self._providers[key]

    def completer(self, model: Model, log: SessionLog, role: Role) -> Complete:
        """Plain calls to `model`, logged and retried. They raise `ModelFault`, or for the client `ClientFault`."""
        provider = self.of(model)
        caller = Caller(provider, log, role)
        fault = ClientFault if role == "client" else ModelFault

        async def complete(system: str, user: str) -> str:
            try:
                outcome = await caller.call(provider.opening(system, user))
            except ModelFault as error:
                raise fault(str(error)) from None
            if isinstance(outcome, CallFailure):
                raise fault(provider.complaint(outcome))
            return outcome.turn.text

        return complete

    async def load_sdks(self) -> None:
        """An import takes up to a second, so it is done while the first sandboxes start, and not before or after."""
        await trio.sleep(0.01)
        for sdk in self._sdks.values():
            sdk.load()

    async def aclose(self) -> None:
        with trio.move_on_after(1, shield=True):
            for sdk in self._sdks.values():
                await sdk.aclose()


@asynccontextmanager
async def open_providers(models: Iterable[Model]) -> AsyncIterator[Providers]:
    """Raises `UsageError` where a key is absent."""
    providers = Providers()
    try:
        for model in models:
            providers.of(model)
        yield providers
    finally:
        await providers.aclose()
