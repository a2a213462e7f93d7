"""What all that serve Anthropic's Messages API have in common."""

import json
from typing import Any

from harness.core.trace import Reply
from harness.models.http_model import HttpModel
from harness.wire import anthropic as wire
from harness.wire.common import Json

_BETAS = "anthropic-beta"


class MessagesModel(HttpModel):
    """A model on the Messages API, wherever it is served."""

    dialect = wire

    def read_reply(self, body: Json) -> Reply:
        reply = wire.read_reply(body)
        has_updates = self._asks_for_updates or self._thinking.get("type") == "between_tools"
        return wire.with_updates(reply) if has_updates else reply

    def request_headers(self) -> dict[str, str]:
        headers = super().request_headers()
        if self._asks_for_updates:
            own = [v for name, v in self._client.default_headers.items() if name.lower() == _BETAS]
            headers[_BETAS] = ",".join([*own, wire.UPDATES_BETA])
        return headers

    @property
    def _thinking(self) -> Json:
        return wire.thinking_of(self._id, self.spec.options) or {}

    @property
    def _asks_for_updates(self) -> bool:
        return self._thinking.get("display") == "updates"


class RewrittenModel(MessagesModel):
    """For a cloud whose client moves the model from the body into the URL."""

    async def post(self, content: bytes, **how: Any) -> Any:
        body = json.loads(content)
        # Not all of their models take the mark on the request itself.
        if mark := body.pop("cache_control", None):
            body["messages"][-1]["content"][-1]["cache_control"] = mark
        # The client rewrites only a relative path with a dict for its body.
        options = {"headers": self._headers}
        return await self._client.post(wire.PATH, body=body, options=options, **how)
