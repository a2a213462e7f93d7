"""Where a model is served, what it costs there, and which key may go there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from harness.config.project import HEADER_VARIABLE
from harness.core.imports import gc_paused
from harness.core.model import ModelError, ModelInfo
from harness.core.results import ModelIdentity
from harness.core.spending import Price
from harness.models.providers import ModelSpec
from harness.wire.common import is_hosted_model

# Sent to a server that is given no key, since the SDKs insist on one.
NO_KEY = "no-key"
# A server on this machine works on one or two requests at a time; more would only time out.
LOCAL_CONCURRENCY = 2

_REGIONAL_PREMIUM = 1.1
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
    info.price = spec.options.price or (None if is_local else list_price(spec, model_id))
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


def named_headers(spec: ModelSpec) -> dict[str, str]:
    """The headers that the model's options call for. No message quotes a value."""
    options = spec.options
    if unset := [name for name in options.header_variables() if not os.environ.get(name)]:
        what = f"{spec.label} has a header that needs {unset[0]}, which is not set."
        raise ModelError(what, "fatal", mend=f"Set it, or change headers under {spec.table}.")
    headers = {
        name: HEADER_VARIABLE.sub(lambda found: os.environ[found[1]].strip(), value).strip()
        for name, value in (options.headers or {}).items()
    }
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            what = f"the header {name} holds a line break or a character that is not ASCII."
            raise ModelError(what, "fatal", mend=f"Change headers under {spec.table}.")
    if options.workspace_id:
        headers["anthropic-workspace-id"] = options.workspace_id
    return headers


def header_secrets(spec: ModelSpec) -> list[str]:
    """What a server must not be quoted saying: its headers' values, and the keys inside them."""
    variables = [os.environ.get(name, "").strip() for name in spec.options.header_variables()]
    return [*(spec.options.headers or {}).values(), *variables]


def missing_setting(spec: ModelSpec, option: str, variable: str) -> ModelError:
    """The error for a cloud that was not told where to go."""
    return ModelError(
        f"{spec.label} has no {option}.",
        "fatal",
        mend=f"Set {variable}, or {option} under {spec.table}.",
    )


@contextmanager
def environment_without(prefix: str) -> Iterator[None]:
    """For making a client: the SDKs take headers and account ids from the environment unasked."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(prefix)}
    try:
        yield
    finally:
        os.environ.update(hidden)


def vertex_region(spec: ModelSpec) -> str:
    """Where Vertex serves the model, which also sets its price."""
    return spec.options.region or os.environ.get("CLOUD_ML_REGION") or "global"


def list_price(spec: ModelSpec, model_id: str) -> Price | None:
    """What the model's provider asks for it."""
    price = price_of(model_id, spec.provider.price_list)
    # genai-prices tells Bedrock's regional prices by the id, but lists only Vertex's global ones.
    is_regional = spec.provider.prefix == "vertex" and vertex_region(spec) != "global"
    return price.times(_REGIONAL_PREMIUM) if price and is_regional else price


@cache
def price_of(model_id: str, price_list: str | None = None) -> Price | None:
    """The list price today, or None for a model that genai-prices does not know."""
    with gc_paused():
        from genai_prices.data_snapshot import get_snapshot

        snapshot = get_snapshot()
    try:
        _, model = snapshot.find_provider_model(model_id, None, price_list, None)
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
