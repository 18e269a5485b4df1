"""Loads tasks in the public OR-License benchmark's layout. docs/public-benchmark.md describes it."""
