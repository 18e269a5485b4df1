"""Bike sharing: putting a city's hire bikes where riders will want them."""
