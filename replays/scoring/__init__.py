"""Scores. docs/scoring.md gives the definitions."""
