"""Semiconductor testing: lots that compete for testers, tooling and people."""
