"""What a call costs."""

from contextlib import suppress
from typing import Any

from msgspec import structs

from replays.events import Usage
from replays.settings import Price

RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")


def listed_price(name: str, url: str, maker: str) -> Price | None:
    """From the genai-prices table: the price at that endpoint, or else the maker's, as through a proxy."""
    from genai_prices import Usage, calc_price

    for provider in {"provider_api_url": url}, {"provider_id": maker}:
        with suppress(LookupError):
            listed = calc_price(Usage(), name, **provider).model_price  # type: ignore[call-overload]
            rates = [getattr(listed, rate) for rate in RATES]
            if None in rates[:2]:
                return None
            starts = sorted({tier.start for rate in rates for tier in getattr(rate, "tiers", ())})
            return structs.replace(_at(rates, 0), above={start: _at(rates, start) for start in starts})
    return None


def _at(rates: list[Any], start: int) -> Price:
    def figure(rate: Any) -> Any:
        tiers = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
        return None if rate is None else float(tiers[-1] if tiers else getattr(rate, "base", rate))

    return Price(*map(figure, rates))


def cost(price: Price | None, usage: Usage | None) -> float | None:
    if price is None or usage is None:
        return None
    if passed := [start for start in price.above if usage.input_tokens > start]:
        price = price.above[max(passed)]
    cached = (usage.cache_read_tokens, price.cache_read), (usage.cache_write_tokens, price.cache_write)
    fresh = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
    inward = fresh * price.input + sum(tokens * (price.input if rate is None else rate) for tokens, rate in cached)
    return (inward + usage.output_tokens * price.output) / 1e6
