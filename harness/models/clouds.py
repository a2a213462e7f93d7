"""Claude on Amazon Bedrock, Google Cloud's Vertex AI and Microsoft Foundry."""

import json
import os
from typing import Any

from harness.core.model import ModelError
from harness.models.endpoints import missing_setting, vertex_region
from harness.models.messages_api import MessagesModel
from harness.wire import anthropic as wire

_PROJECT_VARIABLES = ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")


class RewrittenModel(MessagesModel):
    """For a cloud whose client moves the model from the body into the URL."""

    async def post(self, content: bytes, headers: dict[str, str], **how: Any) -> Any:
        body = json.loads(content)
        # Not all of their models take the mark on the request itself.
        if mark := body.pop("cache_control", None):
            body["messages"][-1]["content"][-1]["cache_control"] = mark
        # The client rewrites only a relative path with a dict for its body.
        options = {"headers": headers}
        return await self._client.post(wire.PATH, body=body, options=options, **how)


class BedrockModel(RewrittenModel):
    """`bedrock:NAME`: with a Bedrock API key, or else signed with the usual AWS credentials."""

    url_variable = "ANTHROPIC_BEDROCK_BASE_URL"

    def make_client(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropicBedrock

        region = self.spec.options.region
        # Only a signature and the default address need one, and a gateway has neither.
        if options["base_url"]:
            region = region or ""
        with self.explaining():
            try:
                return AsyncAnthropicBedrock(aws_region=region, **options)
            except ValueError:
                raise missing_setting(self.spec, "region", "AWS_REGION") from None

    def is_about_credentials(self, error: Exception) -> bool:
        # The SDK's own error, where it finds none, is a plain RuntimeError.
        return type(error) is RuntimeError or type(error).__module__ == "botocore.exceptions"


class VertexModel(RewrittenModel):
    """`vertex:NAME`: with an access token, or else with Application Default Credentials."""

    url_variable = "ANTHROPIC_VERTEX_BASE_URL"

    async def connect(self) -> None:
        # The client needs it before it has read any credentials, so theirs comes too late.
        projects = self.spec.options.project, *map(os.environ.get, _PROJECT_VARIABLES)
        if not (project := next(filter(None, projects), None)):
            raise missing_setting(self.spec, "project", _PROJECT_VARIABLES[0])
        self._project = project
        await super().connect()

    def make_client(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropicVertex

        return AsyncAnthropicVertex(
            region=vertex_region(self.spec),
            project_id=self._project,
            access_token=options.pop("api_key"),
            **options,
        )

    def is_about_credentials(self, error: Exception) -> bool:
        return type(error).__module__ == "google.auth.exceptions"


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
