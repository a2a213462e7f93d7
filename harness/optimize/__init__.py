"""Test and propose edits to a prompt: `try`, `optimize` and `ablate`."""
