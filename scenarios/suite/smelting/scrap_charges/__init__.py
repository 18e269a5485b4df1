"""Whole loads of aluminium scrap into melts, each of which leaves a heel for the next."""
