"""Trials that another agent plays: `prepare`, `call` and `serve`."""
