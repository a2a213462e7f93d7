"""Plan, run and resume the trials of a suite."""
