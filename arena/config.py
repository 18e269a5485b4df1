"""Settles a run's settings: the defaults, then a config file, then flags."""

import os
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from arena.agents import KINDS
from arena.errors import UsageError
from arena.models import resolve
from arena.models.access import known_keys, split_name
from replays.settings import Arm, Entrant, Limits, Model, Settings
from sandboxes.spec import Resources

Table = dict[str, Any]
VERBATIM = ("consultant", "greedy")
SECTIONS = {"limits": Limits, "resources": Resources}


def load_settings(config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """`flags` are named as the settings are, but for `agents`, `models`, `agent_command`, `agent_mount` and `arms`."""
    flags = {name: value for name, value in flags.items() if value not in (None, ())}
    if "references" in flags:
        flags["references"] = _absolute(Path(), flags["references"])
    if "agent_mount" in flags:
        if "agent_command" not in flags:
            raise UsageError("--agent-mount goes with --agent-command")
        flags["agent_mount"] = _absolute(Path(), flags["agent_mount"])
    try:
        settings = _settle(_anchored(_read(config), config.parent) if config else {}, flags)
        _check(settings)
        return settings
    except (msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{config}: {error}" if config else str(error)) from None


def _read(config: Path) -> Table:
    try:
        return tomllib.loads(config.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(str(getattr(error, "strerror", error))) from None


def _anchored(table: Table, folder: Path) -> Table:
    """With its paths taken from the config file's folder. The log needs them whole, for `resume`."""
    if isinstance(tasks := table.get("tasks"), list):
        table["tasks"] = [_task(folder, name) for name in msgspec.convert(tasks, list[str])]
    for section, key in (table, "references"), *((entrant, "mount") for entrant in _entrants(table)):
        if isinstance(section.get(key), str):
            section[key] = _absolute(folder, section[key])
    return table


def _task(folder: Path, name: str) -> str:
    """A bare name that is no folder there is a bundled task's."""
    return _absolute(folder, name) if "/" in name or os.path.isdir(folder / name) else name  # noqa: PTH112


def _absolute(folder: Path, path: str) -> str:
    return os.path.abspath(folder / os.path.expanduser(path))  # noqa: PTH100, PTH111


def _entrants(table: Table) -> list[Table]:
    entrants = table.get("entrants", [])
    if not isinstance(entrants, list) or not all(isinstance(entrant, dict) for entrant in entrants):
        raise UsageError("write each entrant as a table under [[entrants]]")
    return entrants


def _settle(table: Table, flags: Table) -> Settings:
    arms = msgspec.convert(flags.pop("arms", None) or table.get("arms", ()), tuple[Arm, ...])
    table.pop("arms", None)
    if named := list(_flagged_entrants(flags)):
        table["entrants"] = named
    entrants = table.get("entrants") or [{"agent": "consultant"}, {"agent": "silent"}]
    table["entrants"] = [_entrant(entrant) for entrant in entrants]
    for section, kind in SECTIONS.items():
        given = {name: flags.pop(name) for name in kind.__struct_fields__ if name in flags}
        table[section] = msgspec.convert(table.get(section, {}), Table) | given
    table |= flags
    for key in "client_model", "review_model":
        table[key] = _model(table.get(key))
    table.setdefault("size", "demo" if all(entrant["scripted"] for entrant in table["entrants"]) else "full")
    settings = msgspec.convert(table, Settings, str_keys=True)
    return structs.replace(
        settings,
        entrants=tuple(variant for entrant in settings.entrants for variant in _in_arms(entrant, arms)),
        client_model=_resolved(settings.client_model),
        review_model=_resolved(settings.review_model),
    )


def _check(settings: Settings) -> None:
    if twice := [name for name, count in Counter(one.name for one in settings.entrants).items() if count > 1]:
        raise UsageError(f"two entrants are called {twice[0]!r}; give each a `name` of its own")
    if settings.client_model and (readers := [one.agent for one in settings.entrants if one.agent in VERBATIM]):
        raise UsageError(
            f"the control `{readers[0]}` reads the client's exact words, so it cannot run with --client-model"
        )
    models = [entrant.model for entrant in settings.entrants]
    everyone = [*models, settings.client_model, settings.review_model]
    if any(key in msgspec.json.encode(settings) for key in known_keys(everyone)):
        raise UsageError("settings are logged, so they may not hold a key; the gateway adds it to an agent's calls")
    for budget, paid in {"max_cost": models, "max_run_cost": everyone}.items():
        if getattr(settings.limits, budget) and (unpriced := [one.name for one in paid if one and not one.price]):
            flag = budget.replace("_", "-")
            raise UsageError(
                f"--{flag} needs a price for {unpriced[0]}, and none is listed; set its `price` in a config"
            )


def _flagged_entrants(flags: Table) -> Iterator[Table]:
    agents: list[Table] = [{"agent": name} for name in dict.fromkeys(flags.pop("agents", ()))]
    models = list(dict.fromkeys(flags.pop("models", ())))
    if (command := flags.pop("agent_command", None)) is not None:
        agents.append({"agent": "command", "command": command, "mount": flags.pop("agent_mount", None)})
    if models and all(KINDS[agent["agent"]].model == "none" for agent in agents):
        agents.append({"agent": "shell"})
    for agent in agents:
        for model in models if models and KINDS[agent["agent"]].model != "none" else [None]:
            yield agent | {"model": model}


def _entrant(table: Table) -> Table:
    agent = table.get("agent", "command" if "command" in table else "shell")
    if not isinstance(agent, str) or agent not in KINDS:
        raise UsageError(f"there is no agent {agent!r}; there are {', '.join(KINDS)}")
    model = msgspec.convert(_model(table.get("model")), Model | None, str_keys=True)
    if KINDS[agent].model == ("none" if model else "needed"):
        raise UsageError(
            f"the agent {agent} {'takes no model' if model else 'needs a model, such as --model openai/NAME'}"
        )
    if (agent == "command") != bool(str(table.get("command", "")).strip()):
        raise UsageError("the agent `command`, and no other, takes a shell line")
    if table.get("mount") and agent != "command":
        raise UsageError("only the agent `command` takes a `mount`")
    if isinstance(given := table.get("name"), str) and not (given.strip() and len(given.splitlines()) == 1):
        raise UsageError("an entrant's `name` must be one line, and not an empty one")
    if agent == "codex" and model:
        model = _for_codex(model)
    name = agent if not model else model.name if agent == "shell" else f"{agent}:{model.name}"
    return {"name": name, **table, "agent": agent, "model": _resolved(model), "scripted": KINDS[agent].model == "none"}


def _for_codex(model: Model) -> Model:
    api, name = split_name(model)
    if api.SDK != "openai":
        raise UsageError(f"codex speaks only the Responses API, so it cannot run {model.name}")
    return structs.replace(model, name=f"openai-responses/{name}")


def _model(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


def _resolved(model: Model | None) -> Model | None:
    return resolve(model) if model else None


def _in_arms(entrant: Entrant, arms: tuple[Arm, ...]) -> Iterator[Entrant]:
    for arm in dict.fromkeys(arms or (entrant.arm,)):
        yield structs.replace(entrant, arm=arm, name=f"{entrant.name} [{arm}]" if len(set(arms)) > 1 else entrant.name)
