"""Judge and propose edits to a prompt, and test the tests."""
