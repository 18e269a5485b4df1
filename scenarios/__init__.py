"""What a task is, how one is loaded and checked, and the bundled suite."""
