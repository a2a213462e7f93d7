"""OpenAI's Chat Completions API, and the servers that speak it: Ollama, vLLM, llama-server."""

import os
from typing import Any

from harness.core.imports import require_extra
from harness.core.model import ModelError
from harness.models.api_errors import KEYLESS
from harness.models.endpoints import NO_KEY
from harness.models.http_model import HttpModel
from harness.models.providers import ModelSpec
from harness.wire.openai import OpenAIDialect


class OpenAIModel(HttpModel):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec, OpenAIDialect(spec.options))

    async def connect(self) -> None:
        require_extra("openai", self.spec.label)
        await super().connect()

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
