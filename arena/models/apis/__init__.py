"""The three model APIs. Each module says how its API spells the things in `shapes.Api`."""
