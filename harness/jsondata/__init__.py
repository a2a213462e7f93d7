"""JSON values, paths into them, and their schemas."""
