"""Plastics and refining: what to buy, what to make and in what order, for the most profit."""
