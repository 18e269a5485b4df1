"""What the solvers' searches share: compiling their hot loops, measuring out their work, and annealing."""

import os
from collections.abc import Callable, Sequence
from dataclasses import astuple, fields
from math import log
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record")
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
INFEASIBLE = 1e18

# Compiling takes longer than a demo's whole search, so at the least effort the same code is interpreted.
INTERPRETED = os.environ.get("SOLVER_EFFORT") == "1"
INTERPRETED_SLOWDOWN = 150


def compiled(function: Function, **options: object) -> Function:
    if INTERPRETED:
        return function
    from numba import njit

    return cast(Function, njit(cache=True, **options)(function))


def inlined(function: Function) -> Function:
    """For a function that is handed another: numba can cache its caller only if it is inlined."""
    return compiled(function, inline="always")


def lean(function: Function) -> Function:
    """For a hot function that makes no array. Counting references to its arguments would take most of its time."""
    return compiled(function, _nrt=False)


def steps(per_second: float, effort: float, least: int = 1) -> int:
    """The work for this effort, in a loop that takes `per_second` steps when it is compiled."""
    return max(least, int(per_second * effort / (INTERPRETED_SLOWDOWN if INTERPRETED else 1)))


def indexed(array: NDArray[Any]) -> Any:
    """The array in the form that is quickest to read as `array[i][j]`, which for the interpreter is lists."""
    return array.tolist() if INTERPRETED else array


def records(rows: Sequence[Record]) -> Sequence[Record]:
    """Dataclasses of numbers and lists of numbers, in a form whose attributes compiled code can read and set."""
    if INTERPRETED:
        return rows
    values: list[Any] = [astuple(cast(Any, row)) for row in rows]
    kinds = [
        (one.name, np.int64 if one.type in (int, list[int]) else np.float64, np.shape(value))
        for one, value in zip(fields(cast(Any, rows[0])), values[0], strict=True)
    ]
    return cast(Sequence[Record], np.array(values, dtype=kinds).view(np.recarray))


@compiled
def seeded(seed: int) -> None:
    """Compiled code has random numbers of its own, which only compiled code can seed."""
    np.random.seed(seed)


@lean
def below(count: int) -> int:
    """A random whole number from 0 to `count` - 1."""
    return int(np.random.random() * count)


@inlined
def anneal(
    change: Callable[[Any, Any], float],
    problem: Any,
    state: Any,
    cost: float,
    schedule: tuple[int, float, float],
) -> tuple[Any, float]:
    """The best state found from `state`, which is one array, and its cost. Call it from a compiled function.

    `change(problem, trial)` alters a copy of the state at random, and gives its cost or INFEASIBLE. It may be a small
    move, or a whole ruin and recreate. `schedule` is the number of steps, and the first and last temperatures.
    """
    count, temperature, coldest = schedule
    cooling = (coldest / temperature) ** (1 / count)
    current, trial, best, least = state.copy(), state.copy(), state.copy(), cost
    source, target, kept = current.reshape(-1), trial.reshape(-1), best.reshape(-1)
    for _ in range(count):
        tried = change(problem, trial)
        if tried < cost - temperature * log(1 - np.random.random()):
            cost = tried
            _copy(target, source)
            if cost <= least:
                least = cost
                _copy(source, kept)
        else:
            _copy(source, target)
        temperature *= cooling
    return best, least


@lean
def _copy(source: Any, target: Any) -> None:
    if INTERPRETED:
        target[:] = source
    else:  # numba's own slice assignment is several times slower, to compile and to run.
        for index in range(len(source)):
            target[index] = source[index]
