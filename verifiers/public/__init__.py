"""Judges tasks in the public OR-License benchmark's layout, as its own runner does."""
