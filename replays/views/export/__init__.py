"""A log in formats that other tools read."""
