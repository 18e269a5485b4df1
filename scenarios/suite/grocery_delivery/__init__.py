"""Grocery delivery: vans to homes and lorries to shops, from one depot."""
