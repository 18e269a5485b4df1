"""Funds that rebalance each month on bought-in scores, each under its own mandate."""
