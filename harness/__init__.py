"""Test prompts that make models call tools."""
