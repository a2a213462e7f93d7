"""What `harness init --claude-code` adds to a project, and the hook that it sets up."""
