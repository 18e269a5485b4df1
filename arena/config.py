"""A run's settings: the defaults or those of the log that it extends, then a config file, then flags."""

import os
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from arena.agents import DEFAULT, DEMO, KINDS
from arena.errors import UsageError
from arena.models import resolve
from arena.models.access import known_keys
from arena.models.vendors import APIS, split_name, vendor_name
from arena.recording.credentials import refuse_credentials
from replays.settings import Arm, Entrant, Limits, Model, Settings
from sandboxes.spec import Resources

Table = dict[str, Any]
SECTIONS = {"limits": Limits, "resources": Resources}


def load_settings(config: Path | None, flags: Mapping[str, Any], logged: Settings | None = None) -> Settings:
    """`flags` are named as the settings are, but for `agents`, `models`, `arms` and `agent_*`."""
    flags = {name: value for name, value in flags.items() if value not in (None, (), [])}
    if "references" in flags:
        flags["references"] = _absolute(Path(), flags["references"])
    if "agent_mount" in flags:
        if "agent_command" not in flags:
            raise UsageError("--agent-mount goes with --agent-command")
        flags["agent_mount"] = _absolute(Path(), flags["agent_mount"])
    try:
        settings = _combine(_anchored(_read(config), config.parent) if config else {}, flags, logged)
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
    for section in table, *_entrants(table):
        if files := msgspec.convert(section.get("secret_files", {}), dict[str, str]):
            section["secret_files"] = {variable: _absolute(folder, path) for variable, path in files.items()}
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


def _combine(table: Table, flags: Table, logged: Settings | None) -> Settings:
    arms = msgspec.convert(flags.pop("arms", None) or table.get("arms", ()), tuple[Arm, ...])
    named_by_arm = len({*arms, *msgspec.convert(table.pop("arms", ()), tuple[Arm, ...])}) > 1
    inherited = msgspec.to_builtins(structs.replace(logged, tasks=()), str_keys=True) if logged else {}
    if named := list(_flagged_entrants(flags)):
        table["entrants"] = named
        arms = arms or tuple(entrant.arm for entrant in (logged.entrants if logged else ()))
    if logged and not table.get("entrants"):
        table["entrants"] = msgspec.to_builtins(_without_arms(logged) if arms else logged.entrants, str_keys=True)
    else:
        table["entrants"] = [_entrant(one) for one in table.get("entrants") or [{"agent": name} for name in DEMO]]
    for section, kind in SECTIONS.items():
        given = {name: flags.pop(name) for name in kind.__struct_fields__ if name in flags}
        table[section] = inherited.get(section, {}) | msgspec.convert(table.get(section, {}), Table) | given
    if flags.get("sandbox", table.get("sandbox")) not in (None, inherited.get("sandbox")):
        inherited.pop("launcher", None)  # They are another launcher's options.
    table = inherited | table | flags
    for key in "client_model", "review_model":
        table[key] = _model(table.get(key))
    table.setdefault("size", "demo" if all(entrant["scripted"] for entrant in table["entrants"]) else "full")
    settings = msgspec.convert(table, Settings, str_keys=True)
    return structs.replace(
        settings,
        entrants=tuple(variant for entrant in settings.entrants for variant in _in_arms(entrant, arms, named_by_arm)),
        client_model=_resolved(settings.client_model),
        review_model=_resolved(settings.review_model),
    )


def _check(settings: Settings) -> None:
    if twice := [name for name, count in Counter(one.name for one in settings.entrants).items() if count > 1]:
        raise UsageError(f"two entrants are called {twice[0]!r}; give each a `name` of its own")
    if settings.client_model and (
        readers := [one.agent for one in settings.entrants if KINDS[one.agent].reads_exact_words]
    ):
        raise UsageError(
            f"the control `{readers[0]}` reads the client's exact words, so it cannot run with --client-model"
        )
    models = [entrant.model for entrant in settings.entrants]
    everyone = [*models, settings.client_model, settings.review_model]
    refuse_credentials(settings, known_keys(everyone))
    for budget, paid in {"max_cost": models, "max_run_cost": everyone}.items():
        if getattr(settings.limits, budget) and (unpriced := [one.name for one in paid if one and not one.price]):
            flag = budget.replace("_", "-")
            raise UsageError(
                f"--{flag} needs a price for {unpriced[0]}, and none is listed; set its `price` in a config"
            )


def _flagged_entrants(flags: Table) -> Iterator[Table]:
    agents: list[Table] = [
        one if isinstance(one, dict) else {"agent": one} for one in _distinct(flags.pop("agents", ()))
    ]
    models = _distinct(flags.pop("models", ()))
    if (command := flags.pop("agent_command", None)) is not None:
        agents.append({"command": command, "mount": flags.pop("agent_mount", None)})
    agents = [agent | {"agent": _agent(agent)} for agent in agents]
    if models and all(KINDS[agent["agent"]].model == "none" for agent in agents):
        agents.append({"agent": DEFAULT})
    for agent in agents:
        for model in models if models and KINDS[agent["agent"]].model != "none" else [None]:
            yield agent | {"model": model}


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _agent(entrant: Table) -> str:
    agent = entrant.get("agent", next((name for name, kind in KINDS.items() if kind.defined_by in entrant), DEFAULT))
    if not isinstance(agent, str) or agent not in KINDS:
        raise UsageError(f"there is no agent {agent!r}; there are {', '.join(KINDS)}")
    return agent


def _entrant(table: Table) -> Table:
    kind = KINDS[agent := _agent(table)]
    model = msgspec.convert(_model(table.get("model")), Model | None, str_keys=True)
    if kind.model == ("none" if model else "needed"):
        raise UsageError(
            f"the agent {agent} {'takes no model' if model else 'needs a model, such as --model openai/NAME'}"
        )
    if kind.defined_by and not str(table.get(kind.defined_by, "")).strip():
        raise UsageError(f"the agent `{agent}` needs a `{kind.defined_by}`")
    for owner, other in KINDS.items():
        if owner != agent and (keys := [key for key in (other.defined_by, *other.options) if key and table.get(key)]):
            raise UsageError(f"only the agent `{owner}` takes a `{keys[0]}`")
    if isinstance(given := table.get("name"), str) and not (given.strip() and len(given.splitlines()) == 1):
        raise UsageError("an entrant's `name` must be one line, and not an empty one")
    if kind.protocol and model:
        model = _in_protocol(model, kind.protocol, agent)
    title = table.get("function") or agent
    name = title if not model else model.name if agent == DEFAULT else f"{title}:{model.name}"
    derived = {"agent": agent, "model": _resolved(model), "scripted": kind.model == "none", "trusted": kind.trusted}
    return {"name": name, **table, **derived}


def _in_protocol(model: Model, protocol: str, agent: str) -> Model:
    api, name = split_name(model)
    if api.SDK != APIS[protocol].SDK:
        raise UsageError(f"{agent} speaks only the protocol {protocol}, so it cannot run {model.name}")
    return structs.replace(model, name=f"{protocol.replace('openai', vendor_name(model))}/{name}")


def _without_arms(logged: Settings) -> list[Entrant]:
    plain = {one.name_without_arm: structs.replace(one, name=one.name_without_arm) for one in logged.entrants}
    return list(plain.values())


def _model(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


def _resolved(model: Model | None) -> Model | None:
    return resolve(model) if model else None


def _in_arms(entrant: Entrant, arms: tuple[Arm, ...], named_by_arm: bool) -> Iterator[Entrant]:
    for arm in dict.fromkeys(arms or (entrant.arm,)):
        name = f"{entrant.name_without_arm} [{arm}]" if named_by_arm or len(set(arms)) > 1 else entrant.name
        yield structs.replace(entrant, arm=arm, name=name)
