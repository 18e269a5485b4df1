"""Warehousing: orders batched onto trolleys, against van departures, and into waves."""
