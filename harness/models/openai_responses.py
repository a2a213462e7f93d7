"""OpenAI's Responses API, the only one on which its newest models take tools."""

from harness.core.model import ModelError
from harness.core.trace import Reply
from harness.models.api_errors import api_error
from harness.models.openai_api import OpenAIModel
from harness.wire import responses as wire
from harness.wire.common import Json

# A response that failed comes with the status 200, and one of these codes or a request's own fault.
_STATUSES = {"server_error": 500, "server_is_overloaded": 529, "rate_limit_exceeded": 429}


class ResponsesModel(OpenAIModel):
    """A model on the Responses API."""

    dialect = wire

    def read_reply(self, body: Json) -> Reply:
        if not body.get("error"):
            return wire.read_reply(body)
        status = _STATUSES.get(body["error"].get("code") or "server_error", 400)
        error = api_error(status, body, self.spec, self.secrets, {})
        what = "the response failed" + str(error).removeprefix(f"the API answered {status}")
        raise ModelError(what, error.kind, mend=error.mend, may_be_billed=True)
