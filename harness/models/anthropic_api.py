"""Anthropic's API, and any server that speaks it."""

import asyncio
from pathlib import Path
from typing import Any

from harness.core.model import ModelError
from harness.models.anthropic_batches import AnthropicBatches
from harness.models.api_errors import detail_of, route_hint
from harness.models.messages_api import MessagesModel
from harness.models.providers import ALIASES, KEYLESS
from harness.wire.common import MALFORMED

_LISTING_SECONDS = 5
# By endpoint and key, so that the aliases of one run share one request.
_listings: dict[tuple[str, str | None], "asyncio.Task[dict[str, str]]"] = {}


class AnthropicModel(MessagesModel):
    """A model on Anthropic's own API, or on a gateway to it."""

    url_variable = "ANTHROPIC_BASE_URL"

    def make_client(self, **options: Any) -> Any:
        import anthropic

        try:
            client = anthropic.AsyncAnthropic(**options)
        except anthropic.AnthropicError as error:
            raise _bad_credentials(error) from None
        headers = {name.lower() for name in client.default_headers}
        key_in_headers = headers & {"authorization", "x-api-key"}
        if client.api_key or client.auth_token or client.credentials or key_in_headers:
            return client
        unread = ": a .env file is not read" if Path(".env").is_file() else ""
        raise ModelError(
            "no Anthropic API key was found.",
            "fatal",
            mend=f"Set ANTHROPIC_API_KEY{unread}. {KEYLESS}{route_hint(self.spec)}",
        )

    async def resolve(self, client: Any) -> str:
        if self.spec.alias is None:
            return self.spec.id
        key = (str(client.base_url), client.api_key)
        if key not in _listings or _listings[key].get_loop() is not asyncio.get_running_loop():
            _listings[key] = asyncio.create_task(_newest_by_line(client))
        newest = await asyncio.shield(_listings[key])
        return newest.get(self.spec.alias, self.spec.id)

    def is_about_credentials(self, error: Exception) -> bool:
        return isinstance(error, self._sdk.AnthropicError)

    def batches(self) -> AnthropicBatches:
        return AnthropicBatches(self, self._client)


async def _newest_by_line(client: Any) -> dict[str, str]:
    """Empty where the endpoint cannot say. A bad key is reported by the first real request."""
    import anthropic

    try:
        async with asyncio.timeout(_LISTING_SECONDS):
            page = await client.models.list(limit=1000)
        if len(page.data) == 1 and getattr(page.data[0], "owned_by", None) == "llamacpp":
            # It answers to any name with its one model, which must not pass for Claude.
            return dict.fromkeys(ALIASES, page.data[0].id)
        active = [model for model in page.data if model.line and model.lifecycle == "active"]
        return {model.line: model.id for model in reversed(active)}
    except (anthropic.AnthropicError, TimeoutError, *MALFORMED):
        return {}


def _bad_credentials(error: Exception) -> ModelError:
    return ModelError(
        f"the Anthropic credentials cannot be used: {detail_of(str(error), ())}",
        "fatal",
        mend=f"Mend the profile, or set ANTHROPIC_API_KEY. {KEYLESS}",
    )
