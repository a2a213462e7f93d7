"""Answer a tool call."""


class ToolError(Exception):
    """Raise this in a mock to answer with an error that the model sees. The trial goes on."""
