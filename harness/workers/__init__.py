"""Child processes: the pool that runs users' Python, and the reaper that ends them all."""
