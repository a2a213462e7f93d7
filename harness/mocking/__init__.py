"""Answer a tool call."""
