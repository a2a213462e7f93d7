"""Whether a trace meets an assertion, and why."""
