"""Times the arena: beside Inspect AI, on large logs, and with 1,000 sessions at once. See docs/performance.md."""
