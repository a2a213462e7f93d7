"""A sentence and a trace make a verdict."""
