"""The Python API. `arena/__init__.py` lists its names."""
