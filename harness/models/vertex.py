"""Claude on Google Cloud's Vertex AI."""

import os
from typing import Any

from harness.models.endpoints import missing_setting, vertex_region
from harness.models.messages_api import RewrittenModel

_PROJECT_VARIABLES = ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")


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
