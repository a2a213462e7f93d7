"""A project's settings, and the options of a run."""
