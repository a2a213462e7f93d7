"""List prices, from the table that genai-prices ships."""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from harness.core.imports import gc_paused
from harness.core.model import Price


@cache
def price_of(model_id: str) -> Price | None:
    with gc_paused():
        from genai_prices.data_snapshot import get_snapshot

        snapshot = get_snapshot()
    try:
        _, model = snapshot.find_provider_model(model_id, None, None, None)
    except LookupError:
        return None
    listed = model.get_prices(datetime.now(UTC))
    rates = {name: getattr(listed, f"{name}_mtok") for name in ("input", "output")}
    if None in rates.values():
        return None
    # Where no cache price is listed, cached input costs what other input does.
    for name in ("cache_read", "cache_write"):
        rate = getattr(listed, f"{name}_mtok")
        rates[name] = rates["input"] if rate is None else rate
    starts = {tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())}
    above = {start: _price_at(rates, start + 1) for start in sorted(starts)}
    return _price_at(rates, 0).model_copy(update={"above": above})


def _price_at(rates: dict[str, Any], input_tokens: int) -> Price:
    def amount(rate: Any) -> float:
        reached = [tier for tier in getattr(rate, "tiers", ()) if input_tokens > tier.start]
        return float(reached[-1].price if reached else getattr(rate, "base", rate))

    return Price.model_validate({name: amount(rate) for name, rate in rates.items()})
