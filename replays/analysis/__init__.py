"""When agents ask, why they fail, and how sure the scores are. docs/analyses.md gives the definitions."""
