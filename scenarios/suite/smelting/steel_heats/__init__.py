"""Slab orders grouped into heats of steel, each of one grade."""
