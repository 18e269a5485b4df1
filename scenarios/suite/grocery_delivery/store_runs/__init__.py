"""Lorries that reload, or a carrier, from a distribution centre to shops."""
