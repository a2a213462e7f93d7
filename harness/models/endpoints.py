"""Where a model is served, what it costs there, and which key may go there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from harness.core.imports import gc_paused
from harness.core.model import ModelError, ModelInfo, Price
from harness.core.results import ModelIdentity
from harness.models.providers import ModelSpec
from harness.wire.common import is_hosted_model

# Sent to a server that is given no key, since the SDKs insist on one.
NO_KEY = "no-key"
# A server on this machine works on one or two requests at a time; more would only time out.
LOCAL_CONCURRENCY = 2

_PROVIDER_HOSTS = ("api.anthropic.com", "api.openai.com")


def initial_info(spec: ModelSpec) -> ModelInfo:
    """What is known before connecting."""
    options = spec.options
    settings = {"provider": spec.provider.prefix} | options.shaping()
    identity = ModelIdentity(id=spec.id)
    return ModelInfo(identity, options.price, settings, concurrency=options.concurrency)


def complete_info(info: ModelInfo, spec: ModelSpec, model_id: str, url: str | None) -> None:
    """Fill in what connecting has shown: the model's id, host, price and concurrency."""
    host = urlsplit(url).hostname if url else None
    is_local = _is_loopback(host) and not is_hosted_model(model_id)
    info.identity.id = model_id
    info.identity.endpoint = None if host in _PROVIDER_HOSTS else host
    # Open models have list prices too, which say nothing of a copy on this machine.
    info.price = spec.options.price or (None if is_local else price_of(model_id))
    if is_local and spec.options.concurrency is None:
        info.concurrency = LOCAL_CONCURRENCY


def _is_loopback(host: str | None) -> bool:
    try:
        address = ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def named_key(spec: ModelSpec) -> str | None:
    """The key that the model's options call for. None leaves the search to the SDK."""
    variable = spec.options.api_key_env
    if variable is None:
        return NO_KEY if spec.options.base_url else None
    if key := os.environ.get(variable, "").strip():
        return key
    # Anything else may be a key that was pasted in place of a name.
    shown = variable if variable.isupper() else "the variable that api_key_env names"
    raise ModelError(
        f"{spec.label} has no API key: {shown} is not set.",
        "fatal",
        mend=f"Set it, or change api_key_env under {spec.table}.",
    )


@contextmanager
def environment_without(prefix: str) -> Iterator[None]:
    """For making a client: the SDKs take headers and account ids from the environment unasked."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(prefix)}
    try:
        yield
    finally:
        os.environ.update(hidden)


@cache
def price_of(model_id: str) -> Price | None:
    """The list price today, or None for a model that genai-prices does not know."""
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
