"""Runs on kettles and lines that carry soil from one to the next, for food that does not keep."""
