"""Claude on Amazon Bedrock."""

from typing import Any

from harness.models.endpoints import missing_setting
from harness.models.messages_api import RewrittenModel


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
