"""The read side: the log's format, and every projection of it. Nothing here reads a clock, a network or a task."""
