"""Settles a run's settings: the defaults, then a config file, then flags."""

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
from replays.settings import Arm, Entrant, Limits, Model, Settings
from sandboxes.spec import Resources

Table = dict[str, Any]
SECTIONS = {"limits": Limits, "resources": Resources}


def settle(config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """`flags` are named as the settings are, but for `agents`, `models`, `agent_command`, `agent_mount` and `arms`."""
    flags = {name: value for name, value in flags.items() if value not in (None, ())}
    table = _read(config) if config else {}
    try:
        return _settle(table, flags)
    except msgspec.ValidationError as error:
        raise UsageError(f"{config or 'the options'}: {error}") from None


def _read(config: Path) -> Table:
    try:
        return tomllib.loads(config.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{config}: {getattr(error, 'strerror', error)}") from None


def _settle(table: Table, flags: Table) -> Settings:
    arms = msgspec.convert(flags.pop("arms", None) or table.get("arms", ()), tuple[Arm, ...])
    table.pop("arms", None)
    if named := list(_flagged_entrants(flags)):
        table["entrants"] = named
    entrants = msgspec.convert(table.get("entrants") or [{"agent": "consultant"}, {"agent": "silent"}], list[Table])
    table["entrants"] = [_entrant(entrant) for entrant in entrants]
    for section, kind in SECTIONS.items():
        given = {name: flags.pop(name) for name in kind.__struct_fields__ if name in flags}
        table[section] = msgspec.convert(table.get(section, {}), Table) | given
    table |= flags
    for key in "client_model", "review_model":
        table[key] = _model(table.get(key))
    table.setdefault("size", "demo" if all(entrant["scripted"] for entrant in table["entrants"]) else "full")
    settings = msgspec.convert(table, Settings)
    settings = structs.replace(
        settings,
        entrants=tuple(variant for entrant in settings.entrants for variant in _in_arms(entrant, arms)),
        client_model=_resolved(settings.client_model),
        review_model=_resolved(settings.review_model),
    )
    if twice := [name for name, count in Counter(one.name for one in settings.entrants).items() if count > 1]:
        raise UsageError(f"two entrants are called {twice[0]!r}; give each a `name` of its own")
    return settings


def _flagged_entrants(flags: Table) -> Iterator[Table]:
    agents: list[Table] = [{"agent": name} for name in dict.fromkeys(flags.pop("agents", ()))]
    models = list(dict.fromkeys(flags.pop("models", ())))
    if command := flags.pop("agent_command", None):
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
    model = msgspec.convert(_model(table.get("model")), Model | None)
    if KINDS[agent].model == ("none" if model else "needed"):
        raise UsageError(
            f"the agent {agent} {'takes no model' if model else 'needs a model, such as --model openai/NAME'}"
        )
    if (agent == "command") != bool(table.get("command")):
        raise UsageError("the agent `command`, and no other, takes a shell line")
    name = agent if not model else model.name if agent == "shell" else f"{agent}:{model.name}"
    return {"name": name, **table, "agent": agent, "model": _resolved(model), "scripted": KINDS[agent].model == "none"}


def _model(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


def _resolved(model: Model | None) -> Model | None:
    return resolve(model) if model else None


def _in_arms(entrant: Entrant, arms: tuple[Arm, ...]) -> Iterator[Entrant]:
    for arm in dict.fromkeys(arms or (entrant.arm,)):
        yield structs.replace(entrant, arm=arm, name=f"{entrant.name} [{arm}]" if len(set(arms)) > 1 else entrant.name)
