"""Gathers the source of bundled code that is to run in a jail, where this project is not installed."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(r"^from ((?:verifiers\.rules|scenarios\.suite)[\w.]*) import [(\s]*(\w+)", re.MULTILINE)


def with_imports(*modules: str) -> dict[str, bytes]:
    """By path, these modules and the others of the suite and its rules that they import."""
    files: dict[str, bytes] = {}
    waiting = list(modules)
    while waiting:
        path = waiting.pop().replace(".", "/") + ".py"
        if path not in files and (ROOT / path).is_file():
            files[path] = (ROOT / path).read_bytes()
            for module, name in IMPORT.findall(files[path].decode()):
                waiting += [module, f"{module}.{name}"]
    return dict(sorted(files.items()))
