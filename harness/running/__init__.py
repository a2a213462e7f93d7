"""Conversations, their schedule, and the grading of a run."""
