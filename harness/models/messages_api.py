"""What all that serve Anthropic's Messages API have in common."""

import json

from harness.core.model import ModelError
from harness.core.trace import Reply
from harness.models.http_model import HttpModel
from harness.wire import anthropic as wire
from harness.wire.common import Json, encode_json

_BETAS = "anthropic-beta"


class MessagesModel(HttpModel):
    """A model on the Messages API, wherever it is served.

    Progress updates are a beta that is asked for by default. Clouds and gateways refuse a beta
    that they lack, each in its own words, so any request that is refused goes again without it.
    """

    dialect = wire
    refuses_updates = False

    async def send(self, content: bytes, stream: bool, received: list[Json]) -> Reply:
        if not self.refuses_updates:
            try:
                return self.with_updates(await super().send(content, stream, received))
            except ModelError as error:
                if not self.may_be_about_updates(error):
                    raise
        content, headers = self.without_updates(content), super().request_headers()
        reply = await self._send(content, headers, stream, received)
        self.refuses_updates = True
        return reply

    def may_be_about_updates(self, error: ModelError) -> bool:
        """Whether the request may have been refused for a beta that the user never asked for."""
        return error.status in (400, 422) and wire.defaults_to_updates(self._id, self.spec.options)

    def without_updates(self, content: bytes) -> bytes:
        """A request with only the `thinking` that the user asked for."""
        body = json.loads(content)
        del body["thinking"]
        chosen = self.spec.options.thinking
        return encode_json(body | ({"thinking": {"type": chosen}} if chosen else {}))

    def with_updates(self, reply: Reply) -> Reply:
        """The reply with its progress updates as text, if its thinking holds nothing else."""
        thinking = self._thinking
        is_said = thinking.get("display") == "updates" or thinking.get("type") == "between_tools"
        return wire.with_updates(reply) if is_said else reply

    def request_headers(self) -> dict[str, str]:
        headers = super().request_headers()
        if self._thinking.get("display") == "updates":
            own = [v for name, v in self._client.default_headers.items() if name.lower() == _BETAS]
            headers[_BETAS] = ",".join([*own, wire.UPDATES_BETA])
        return headers

    @property
    def _thinking(self) -> Json:
        asked = None if self.refuses_updates else wire.thinking_of(self._id, self.spec.options)
        return asked or {}
