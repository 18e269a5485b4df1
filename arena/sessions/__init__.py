"""One session from start to verdict. Begin with `lifecycle.py`."""
