"""One model at one endpoint, as all the sessions that call it share it."""

import math
import random
from collections.abc import Sequence

import trio
from msgspec import structs

from arena.models.access import SHORTEST_REAL_KEY, Access
from arena.models.apis.shapes import Api, Json, Tool
from arena.models.prices import listed_price
from arena.models.transports import Sdk, Send
from arena.models.vendors import split_name
from arena.models.wire import CallFailure, ModelReply, Request, encode, interpret
from replays.settings import Model, Price

TRIES = 12  # About two minutes of back-off.
TRIES_WHILE_OTHERS_SUCCEED = 60
TRIES_IF_NEVER_REACHED = 5
TRIES_IF_HUNG = 3
TRIES_IF_KEY_REFUSED = 4
LASTING = 15  # Seconds without a reply, after which a refusal of the account stops the model.
LONGEST_BACKOFF = 30
LONGEST_RETRY_AFTER = 900
CROWDED = (429, 503, 529)


class Gate:
    """Holds back every call to an endpoint that has asked one of them to wait."""

    def __init__(self) -> None:
        self._opens = float("-inf")

    def hold(self, seconds: float) -> None:
        self._opens = max(self._opens, trio.current_time() + seconds)

    async def wait(self) -> None:
        while trio.current_time() < self._opens:  # noqa: ASYNC110
            await trio.sleep_until(self._opens + random.uniform(0, 0.1))


class Provider:
    def __init__(self, model: Model, access: Access, sdk: Sdk, gate: Gate) -> None:
        self.model, self.access, self.sdk, self.gate = model, access, sdk, gate
        self.api, self.name = split_name(model)
        self.replies = 0
        self.rejection: CallFailure | None = None  # Once there is one, no call is worth sending.
        self._reached = False
        self._failing_since = math.inf

    @property
    def price(self) -> Price | None:
        """Just now, since some prices change with the hour."""
        model = self.model
        return (model.price and model.price_listed and listed_price(model)) or model.price

    def frame(self, fields: Json, **fixed: object) -> bytes:
        """A request's fields, under the model's name and with its parameters laid over them."""
        frame = _overlay(fields, self.model.parameters) | fixed | {"model": self.name}
        if not frame.get("stream"):
            frame.pop("stream_options", None)
        return encode(frame)

    def opening(self, system: str, user: str, tools: Sequence[Tool] = (), api: Api | None = None) -> Request:
        fields, messages = (api := api or self.api).opening(system, user, tools)
        return Request(api, self.frame(fields), [encode(message) for message in messages])

    async def attempt(self, request: Request, send: Send) -> ModelReply | CallFailure:
        """Send it once. No secret is left in what comes back."""
        answer = await send(request)
        if isinstance(answer, CallFailure):
            return structs.replace(answer, cause=self.access.hide(answer.cause.encode()).decode())
        self._reached = True
        body = (
            self.access.hide(answer.body, SHORTEST_REAL_KEY) if answer.status == 200 else self.access.hide(answer.body)
        )
        outcome = interpret(request.api, structs.replace(answer, body=body))
        if isinstance(outcome, ModelReply):
            self.replies, self._failing_since = self.replies + 1, math.inf
        elif outcome.about_the_account:
            self._failing_since = min(self._failing_since, trio.current_time())
        return outcome

    def backoff(self, failure: CallFailure, tries: int, replies_before: int) -> float | None:
        """How long to wait before another try, or None to give up."""
        if failure.status in (401, 402):
            most = TRIES_IF_KEY_REFUSED
        elif self.replies > replies_before and not failure.maybe_billed:
            most = TRIES_WHILE_OTHERS_SUCCEED
        elif failure.hung:
            most = TRIES_IF_HUNG
        else:
            most = TRIES if self._reached or failure.maybe_billed else TRIES_IF_NEVER_REACHED
        asked = failure.retry_after
        if failure.hopeless or tries >= most or (asked or 0) > LONGEST_RETRY_AFTER:
            return None
        seconds = min(LONGEST_BACKOFF, 2.0 ** (tries - 3)) * random.uniform(0.5, 1) if asked is None else asked
        if asked or failure.status in CROWDED:
            self.gate.hold(asked or min(seconds, 1))
        return seconds

    def give_up(self, failure: CallFailure) -> None:
        """One session has. Only a refusal that has lasted stops the model for the others."""
        if failure.about_the_account and trio.current_time() - self._failing_since >= LASTING:
            self.rejection = failure

    def complaint(self, failure: CallFailure) -> str:
        return f"{self.model.name} at {self.access.shown}: {failure.cause}"


def _overlay(under: Json, over: Json) -> Json:
    return under | {
        key: _overlay(under[key], value) if _same_kind(under.get(key), value) else value for key, value in over.items()
    }


def _same_kind(one: object, other: object) -> bool:
    """Whether both are objects, and not two variants of a tagged union, whose fields must not be mixed."""
    return isinstance(one, dict) and isinstance(other, dict) and other.get("type") in (None, one.get("type"))
