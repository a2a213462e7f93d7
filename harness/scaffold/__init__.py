"""What `harness init` writes, and the hook that it sets up."""
