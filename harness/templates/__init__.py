"""Templates in mocks and scripts."""
