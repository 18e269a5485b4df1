"""What a run might cost. No paid run has been measured, so it rests on an assumption, which is stated with it."""

from arena.models.prices import cost
from replays.events import Usage
from replays.settings import Limits, Model

STEPS = 100
CALL = Usage(input_tokens=60_000, output_tokens=1_500, cache_read_tokens=54_000, cache_write_tokens=6_000)
CLIENT_CALLS = 40
CLIENT_CALL = Usage(input_tokens=3_000, output_tokens=300)
ASSUMPTION = (
    f"a session has {STEPS} model calls, or as many as its limits allow, each with {CALL.input_tokens:,} tokens in "
    f"({CALL.cache_read_tokens:,} of them cached) and {CALL.output_tokens:,} out; a model as the client has "
    f"{CLIENT_CALLS}, each with {CLIENT_CALL.input_tokens:,} in and {CLIENT_CALL.output_tokens:,} out"
)


def session_cost(model: Model | None, client: Model | None, limits: Limits) -> float | None:
    """In dollars, or None where a price is unknown."""
    own = cost(model.price, CALL) if model else 0.0
    clients = cost(client.price, CLIENT_CALL) if client else 0.0
    if own is None or clients is None:
        return None
    own *= min(STEPS, limits.max_steps)
    return min(own, limits.max_cost or own) + CLIENT_CALLS * clients
