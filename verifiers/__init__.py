"""Judging: verdicts, the isolated judge, and the rules of each bundled scenario."""
