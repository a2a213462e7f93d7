"""Test the suite itself: `audit`, `draft` and `check --rewrite`."""
