"""Vans that move bikes overnight, against the morning rush that the trip history shows."""
