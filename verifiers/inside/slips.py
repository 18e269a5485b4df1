"""Recognises an exception that no plan can have caused, from what the task's code was looking at when it raised."""

import ast
import linecache
import traceback
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

JSON_TYPES = (dict, list, str, int, float)


def is_slip(error: BaseException, plan: bytes, terms: Any) -> bool:
    words = plan.decode(errors="replace").casefold()

    def from_plan(name: object) -> bool:
        return not str(name).isascii() or str(name).casefold() in words  # JSON has several spellings for the others.

    if isinstance(error, AttributeError):  # A plan can put one kind of JSON value in the place of another, and no more.
        known = any(hasattr(kind, error.name or "") for kind in JSON_TYPES)
        return isinstance(error.obj, Path | ModuleType) or (isinstance(error.obj, JSON_TYPES) and not known)
    if isinstance(error, FileNotFoundError):
        return bool(error.filename) and not from_plan(Path(error.filename).stem)
    if not isinstance(error, KeyError):
        return False
    table, spelt_out = _looked_in(error)
    key = str(error.args[0]) if error.args else ""
    if table is terms:
        return spelt_out or not from_plan(key)
    if not (spelt_out and isinstance(table, dict)):
        return False
    foreign = [name for name in table if isinstance(name, str) and not from_plan(name)]
    return 0 < len(foreign) == len(table) or bool(get_close_matches(key, foreign, cutoff=0.8))


def _looked_in(error: KeyError) -> tuple[object, bool]:
    """The table in the expression `table[key]` that raised, and whether the code spells the key out."""
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    at = traceback.extract_tb(error.__traceback__)[-1]
    line = linecache.getline(at.filename, at.lineno or 0).encode()
    try:
        node = ast.parse(line[at.colno : at.end_colno], mode="eval").body
        if isinstance(node, ast.Subscript):
            table = eval(ast.unparse(node.value), frame.f_globals | dict(frame.f_locals))
            return table, isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
    except Exception:  # Then there is no evidence.
        pass
    return object(), False
