"""Scripts that run in an environment other than the arena's."""
