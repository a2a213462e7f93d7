"""Claude on Microsoft Foundry."""

import os
from typing import Any

from harness.core.model import ModelError
from harness.models.endpoints import missing_setting
from harness.models.messages_api import MessagesModel


class FoundryModel(MessagesModel):
    """`foundry:NAME`, where the name is a deployment's, which by default is the model's id."""

    url_variable = "ANTHROPIC_FOUNDRY_BASE_URL"

    def make_client(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropicFoundry

        spec = self.spec
        key = options.pop("api_key") or os.environ.get("ANTHROPIC_FOUNDRY_API_KEY", "").strip()
        if not key:
            raise ModelError("no Foundry API key was found.", "fatal", mend=spec.provider.key_hint)
        # The SDK refuses to be given both. An address wins, as it does over a region.
        url = options.pop("base_url") or os.environ.get(self.url_variable)
        resource = spec.options.resource or os.environ.get("ANTHROPIC_FOUNDRY_RESOURCE")
        if url:
            return AsyncAnthropicFoundry(api_key=key, base_url=url, **options)
        if resource:
            return AsyncAnthropicFoundry(api_key=key, resource=resource, **options)
        raise missing_setting(spec, "resource", "ANTHROPIC_FOUNDRY_RESOURCE")
