"""Other processes: those that run users' Python, and those that share a large grading."""
