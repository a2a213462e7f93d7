"""Grade what is on disk; sum it up, compare it and diagnose it."""
