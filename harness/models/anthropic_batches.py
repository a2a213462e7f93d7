"""Anthropic's Message Batches API."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from harness.core.lazy_regex import lazy_regex
from harness.core.model import ChatConfig, ModelError
from harness.core.trace import Message, Reply, Usage
from harness.models.api_errors import api_error, tool_error
from harness.models.http_model import HttpChat
from harness.models.messages_api import MessagesModel
from harness.wire.common import CUT_OFF, MALFORMED, encode_json, reported_usage

_PATH = "/v1/messages/batches"
_ABOUT_UPDATES = lazy_regex("beta|display|thinking", re.IGNORECASE)
# A result has an error's type, but not the status that goes with it.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class AnthropicBatches:
    """The batches of one connected model."""

    PRICE_SHARE = 0.5
    MAX_REQUESTS = 100_000
    # The API takes 256 MB, which must also hold the ids.
    MAX_BYTES = 200_000_000

    def __init__(self, model: MessagesModel, client: Any) -> None:
        self._model = model
        self._client = client

    def chat(self, config: ChatConfig) -> "AnthropicBatchChat":
        return AnthropicBatchChat(self._model, config)

    async def create(self, requests: Mapping[str, bytes]) -> str:
        model = self._model
        if not model.refuses_updates:
            try:
                return await self._create(requests)
            except ModelError as error:
                if not model.may_be_about_updates(error):
                    raise
        model.refuses_updates = True
        return await self._create({id: model.without_updates(one) for id, one in requests.items()})

    async def _create(self, requests: Mapping[str, bytes]) -> str:
        items = (
            b'{"custom_id":%s,"params":%s}' % (encode_json(id), params)
            for id, params in requests.items()
        )
        content = b'{"requests":[%s]}' % b",".join(items)
        options = {"headers": self._model.request_headers()}
        with self._model.explaining():
            made = await self._client.post(_PATH, content=content, options=options, cast_to=object)
            return str(made["id"])

    async def find(self, size: int, since: datetime) -> list[str]:
        found = []
        with self._model.explaining():
            async for batch in self._client.messages.batches.list(limit=100):
                # They come newest first.
                if batch.created_at < since:
                    break
                if sum(batch.request_counts.to_dict().values()) == size:
                    found.append(batch.id)
        return found

    async def has_ended(self, batch_id: str) -> bool:
        with self._model.explaining():
            batch = await self._client.messages.batches.retrieve(batch_id)
            return bool(batch.processing_status == "ended")

    async def results(self, batch_id: str) -> dict[str, Any]:
        import httpx2

        # Not by its `results_url`, which would take a gateway's key to another host.
        path = f"{_PATH}/{quote(batch_id, safe='')}/results"
        with self._model.explaining():
            response = await self._client.get(path, cast_to=httpx2.Response)
        try:
            lines = map(json.loads, filter(bytes.strip, response.content.split(b"\n")))
            return {line["custom_id"]: line["result"] for line in lines}
        except MALFORMED:
            raise ModelError("the batch's results cannot be read", "transient") from None

    def usage(self, result: Any) -> Usage | None:
        match result:
            case {"type": "errored" | "expired" | "canceled"}:
                return Usage()
        return reported_usage(self._model.dialect, [result])


class AnthropicBatchChat:
    """Writes the requests that the model would send one by one, and reads their results."""

    def __init__(self, model: MessagesModel, config: ChatConfig) -> None:
        self._model = model
        self._config = config
        self._chat = HttpChat(model, model.prefix(config, may_stream=False), config)

    def request(self, history: Sequence[Message]) -> bytes:
        return self._chat.body(history)

    def read(self, result: Any) -> Reply:
        match result:
            case {"type": "succeeded", "message": message}:
                with suppress(*MALFORMED):
                    if (reply := self._model.read_reply(message)).stop_reason != CUT_OFF:
                        return self._model.with_updates(reply)
            case {"type": "errored", "error": {"error": {"type": str(kind)}} as body}:
                model = self._model
                error = api_error(_STATUSES.get(kind, 500), body, model.spec, model.secrets, {})
                # Unlike a single request, this cannot be tried again at once to find out why.
                if model.may_be_about_updates(error) and _ABOUT_UPDATES.search(str(error)):
                    model.refuses_updates = True
                    raise ModelError(str(error), "transient")
                raise tool_error(error, self._config) if error.kind == "tools" else error
            case {"type": "expired"}:
                raise ModelError("the batch expired before its turn came", "transient")
            case {"type": "canceled"}:
                # Someone meant it to stop, so it is not sent again.
                raise ModelError("the batch was canceled")
        raise ModelError("the batch holds no readable result for this request")
