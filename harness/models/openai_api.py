"""OpenAI's Chat Completions API, and the servers that speak it: Ollama, vLLM, llama-server."""

import os
from typing import Any

from harness.core.model import ModelError
from harness.models.endpoints import NO_KEY
from harness.models.http_model import HttpModel
from harness.models.providers import KEYLESS
from harness.wire import openai as wire
from harness.wire.common import Dialect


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
