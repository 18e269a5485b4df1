"""The log's one writer, and a session's part of it."""
