"""What a call costs."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from msgspec import structs

from arena.models.vendors import split_name, vendor_of
from replays.events import Usage
from replays.settings import Model, Price

RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def listed_price(model: Model, when: datetime | None = None) -> Price | None:
    """From the genai-prices table: the price at the model's endpoint, or else its vendor's, as through a proxy."""
    minute = (when or datetime.now(UTC)).replace(second=0, microsecond=0)
    return _listed(split_name(model)[1], model.endpoint, vendor_of(model).listed_as, minute)


@lru_cache(256)
def _listed(name: str, url: str | None, vendor: str | None, when: datetime) -> Price | None:
    from genai_prices import Usage, calc_price

    for way, provider in ("provider_api_url", url), ("provider_id", vendor):
        with suppress(LookupError):
            asked: dict[str, Any] = {way: provider or "none", "genai_request_timestamp": when}
            listed = calc_price(Usage(), name, **asked).model_price
            rates = {ours: getattr(listed, f"{ours}_mtok", None) for ours in RATES}
            if None in (rates["input"], rates["output"]):
                return None
            starts = sorted({tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())})
            return structs.replace(_at(rates, 0), above={start: _at(rates, start) for start in starts})
    return None


def _at(rates: dict[str, Any], start: int) -> Price:
    def figure(rate: Any) -> Any:
        tiers = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
        return None if rate is None else float(tiers[-1] if tiers else getattr(rate, "base", rate))

    return Price(**{name: figure(rate) for name, rate in rates.items()})


def cost(price: Price | None, usage: Usage | None) -> float | None:
    if price is None or usage is None:
        return None
    if passed := [start for start in price.above if usage.input_tokens > start]:
        price = price.above[max(passed)]
    cached = (
        (usage.cache_read_tokens, price.cache_read),
        (usage.cache_write_tokens - usage.cache_write_1h_tokens, price.cache_write),
        (usage.cache_write_1h_tokens, 2 * price.input if price.cache_write_1h is None else price.cache_write_1h),
    )
    fresh = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
    inward = fresh * price.input + sum(tokens * (price.input if rate is None else rate) for tokens, rate in cached)
    return (inward + usage.output_tokens * price.output) / 1e6
