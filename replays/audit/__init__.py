"""Whether a log is intact, and who was told what."""
