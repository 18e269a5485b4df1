"""Writing a task: a starter, the checks, and solving for references."""
