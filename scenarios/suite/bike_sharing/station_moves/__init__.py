"""Bikes moved round by round, by trikes, district crews or festival lorries, against a forecast."""
