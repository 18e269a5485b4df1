"""Sessions whose commands come from outside. `arena play`, `arena.Env` and `arena serve` are fronts on `host.py`."""
