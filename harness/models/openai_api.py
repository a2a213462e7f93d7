"""OpenAI's two APIs, and the servers that speak them: Ollama, vLLM, llama-server."""

import os
from typing import Any

from harness.core.model import ModelError
from harness.core.trace import Reply
from harness.models.api_errors import api_error
from harness.models.endpoints import NO_KEY
from harness.models.http_model import HttpModel
from harness.models.providers import KEYLESS
from harness.wire import openai as wire
from harness.wire import responses
from harness.wire.common import Dialect, Json

# A response that failed comes with the status 200, and one of these codes or a request's own fault.
_STATUSES = {"server_error": 500, "server_is_overloaded": 529, "rate_limit_exceeded": 429}


class OpenAIModel(HttpModel):
    """A model on the Chat Completions API."""

    dialect: Dialect = wire
    url_variable = "OPENAI_BASE_URL"

    def make_client(self, **options: Any) -> Any:
        import openai

        key = options.pop("api_key") or os.environ.get("OPENAI_API_KEY", "").strip()
        # A server of the user's own may need no key, and says so if it does.
        if not key and not os.environ.get("OPENAI_BASE_URL"):
            raise ModelError(
                "no OpenAI API key was found.",
                "fatal",
                mend=f"Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server. {KEYLESS}",
            )
        return openai.AsyncOpenAI(api_key=key or NO_KEY, **options)


class ResponsesModel(OpenAIModel):
    """A model on the Responses API, the only one on which OpenAI's newest models take tools."""

    dialect = responses

    def read_reply(self, body: Json) -> Reply:
        if not body.get("error"):
            return responses.read_reply(body)
        status = _STATUSES.get(body["error"].get("code") or "server_error", 400)
        error = api_error(status, body, self.spec, self.secrets, {})
        what = "the response failed" + str(error).removeprefix(f"the API answered {status}")
        raise ModelError(what, error.kind, mend=error.mend, may_be_billed=True)
