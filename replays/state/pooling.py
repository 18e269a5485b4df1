"""Logs pool when nothing that can move a score differs, and say why when they do not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from ipaddress import ip_address
from urllib.parse import urlsplit

import msgspec
from msgspec import structs

from replays.events import TaskLoaded
from replays.settings import Entrant, Model
from replays.state.changes import FREE, changes, shown
from replays.state.run import RunState

MAX_REASONS = 4
# A task's own digest covers the seed and the size, and the cap is applied when scoring.
NO_CONDITION = {*FREE, "seed", "size", "quality_cap"}

Names = dict[tuple[int, str], str]  # By a log's number and the name that it uses.


def task_names(states: Sequence[RunState]) -> Names:
    contested = _contested(states)
    return {
        (number, name): f"{name}@{_version(task)}" if name in contested else name
        for number, state in enumerate(states, 1)
        for name, task in state.tasks.items()
    }


def entrant_names(states: Sequence[RunState]) -> tuple[Names, list[str]]:
    """Also gives the reason for each variant of an entrant that is kept apart from the first."""
    played: dict[tuple[str, str], list[RunState]] = defaultdict(list)
    for state in states:
        for entrant in state.settings.entrants:
            played[entrant.name_without_arm, entrant.arm].append(state)
    contested = {key: _contested(own) for key, own in played.items()}  # Only its own logs can set it apart.
    variants: dict[tuple[str, str], list[tuple[object, list[tuple[int, str]]]]] = defaultdict(list)
    for number, state in enumerate(states, 1):
        for entrant in state.settings.entrants:
            key = entrant.name_without_arm, entrant.arm
            conditions, known = _conditions(entrant, state, contested[key]), variants[key]
            same = next((members for other, members in known if not any(_reasons(other, conditions))), None)
            if same is None:
                known.append((conditions, same := []))
            same.append((number, entrant.name))
    arms = Counter(plain for plain, _ in variants)
    names, reasons = Names(), []
    for (plain, arm), known in variants.items():
        with_arm = arms[plain] > 1 or any(name != plain for _, members in known for _, name in members)
        name = f"{plain} [{arm}]" if with_arm else plain
        logs = [f"log {'+'.join(str(number) for number, _ in members)}" for _, members in known]
        for (conditions, members), label in zip(known, logs, strict=True):
            names |= dict.fromkeys(members, name if len(known) == 1 else f"{name} ({label})")
            if why := list(_reasons(known[0][0], conditions)):
                more = [f"and {len(why) - MAX_REASONS} more"] if why[MAX_REASONS:] else []
                reasons.append(f"{name}: {logs[0]} and {label} are kept apart: {'; '.join(why[:MAX_REASONS] + more)}.")
    return names, reasons


def _reasons(first: object, second: object) -> Iterator[str]:
    return (f"{key} is {shown(one)} and {shown(other)}" for key, one, other in changes(first, second, NO_CONDITION))


def _conditions(entrant: Entrant, state: RunState, contested: set[str]) -> object:
    settings, versions = state.settings, defaultdict[str, str](str)
    for name, version in sorted(state.versions[entrant.name]):
        kind = name.partition(" of ")[0]  # As in "code of ENTRANT", whose name may differ by its arm.
        versions[kind] = f"{versions[kind]} {version}".lstrip()
    return structs.asdict(settings) | {
        "entrant": structs.replace(entrant, name="", mount=None, model=_served(entrant.model)),
        "client_model": _served(settings.client_model),
        "review_model": _served(settings.review_model),
        "version": versions,
        "task": {name: _version(task) for name, task in state.tasks.items() if name in contested},
    }


def _served(model: Model | None) -> Model | None:
    """A public host may serve another build of a model of the same name. A server of one's own moves about."""
    if model is None:
        return None
    host = urlsplit(model.endpoint or model.base_url or "").hostname or ""
    try:
        public = ip_address(host).is_global
    except ValueError:
        public = "." in host and not host.endswith((".local", ".localhost", ".internal"))
    return structs.replace(model, base_url=host if public else None, key_variable=None)


def _version(task: TaskLoaded) -> str:
    return sha256(msgspec.json.encode([task.digest, task.verifier, task.references], order="sorted")).hexdigest()[:8]


def _contested(states: Sequence[RunState]) -> set[str]:
    """The names of tasks that come in more than one version."""
    versions = {(task.name, _version(task)) for state in states for task in state.tasks.values()}
    return {name for name, count in Counter(name for name, _ in versions).items() if count > 1}
