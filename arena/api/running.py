"""`arena.run`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from arena.agents.python import Function, PythonAgent
from arena.api.blocking import run_blocking
from arena.api.results import AnyPath, Results, load
from arena.errors import UsageError
from arena.runs.display import Display
from arena.runs.grid import plan_grid
from arena.runs.runner import Stop, play
from arena.runs.startup import log_path
from replays.settings import Arm, Size
from sandboxes.spec import SetupError
from scenarios.task import TaskError


class Options(TypedDict, total=False):
    """The other flags of `arena run`, whose `--help` gives each one's meaning and default."""

    agent_command: str
    agent_mount: AnyPath
    repeats: int
    concurrency: int
    seed: int
    size: Size
    references: AnyPath
    quality_cap: float
    client_model: str | dict[str, Any]
    client_policy: Literal["paper", "released"]
    review_model: str | dict[str, Any]
    sandbox: str
    cpus: int
    memory: int
    max_steps: int
    max_questions: int
    max_cost: float
    max_run_cost: float
    max_attempts: int
    time_limit: float
    command_timeout: float
    judge_timeout: float


def run(
    tasks: AnyPath | Sequence[AnyPath] = (),
    *,
    model: str | dict[str, Any] | Sequence[str | dict[str, Any]] = (),
    agent: str | Function | Sequence[str | Function] | Mapping[str, str | Function] = (),
    arm: Arm | Sequence[Arm] = (),
    log: AnyPath | None = None,
    extend: bool = False,
    config: AnyPath | None = None,
    quiet: bool = False,
    **options: Unpack[Options],
) -> Results:
    """Play every entrant on every task, as `arena run` does, and wait for the results.

    An `agent` is the name of a bundled one, or a function that takes an `AgentSession`. A mapping gives them names.
    A `model` is a name, or a dict with the keys that a config file gives a model. With `extend`, only the sessions
    that `log` lacks are played, and whatever is left out here is as `log` has it.

    Raises `UsageError` or `LogError` before any session starts, and `WriteFailed` if the log cannot be written.
    A session that ends in an error raises nothing: it is unscored, and the results say so.
    """
    display, path = Display(quiet), log_path(Path(log).expanduser() if log else None, extend)
    entrants, functions = _agents(agent)
    flags = as_flags(tasks, arm, options) | {"models": _each(model), "agents": entrants}
    planner = partial(plan_grid, Path(config).expanduser() if config else None, flags, display.say)
    agents = {name: PythonAgent(name, function, display.say) for name, function in functions.items()}
    stop = Stop()
    try:
        result = run_blocking(partial(play, path, planner, display, not extend, agents, stop), stop.request)
    except (TaskError, SetupError) as error:
        raise UsageError(str(error)) from None
    if result.ended.reason == "run_cost":
        display.say("The run's budget is spent. To go on, run it again with extend=True and a higher max_run_cost.")
    return load(path)


def as_flags(tasks: object, arm: object, options: Options) -> dict[str, Any]:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise UsageError(f"arena.run has no option `{unknown[0]}`; `help(arena.run)` and `arena run --help` list them")
    flags = {name: _plain(value) for name, value in options.items()}
    flags["memory_mib"] = flags.pop("memory", None)
    return flags | {"tasks": _each(tasks), "arms": _each(arm)}


def _agents(given: object) -> tuple[list[object], dict[str, Function]]:
    """The agents as `load_settings` takes them, and those that are functions by name."""
    named = (
        given.items() if isinstance(given, Mapping) else [(getattr(one, "__name__", ""), one) for one in _each(given)]
    )
    agents, functions = list[object](), dict[str, Function]()
    for name, agent in named:
        if callable(agent):
            if name in ("", "<lambda>") or functions.setdefault(name, agent) is not agent:
                raise UsageError("each function needs a name of its own, as in agent={'mine': function}")
            agents.append({"function": name})
        else:
            agents.append({"agent": agent, "name": name} if name else agent)
    return agents, functions


def _each(given: object) -> tuple[Any, ...]:
    """One value or several, as several."""
    if isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        return tuple(map(_plain, given))
    return () if given is None else (_plain(given),)


def _plain(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value
