"""What `--extend` may add to a log: only cells that can be compared with those which it has."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import structs

from arena.errors import UsageError
from replays.settings import Entrant, Settings
from replays.state.changes import changed_conditions, differences
from replays.state.run import RunState


def logged_entrants(logged: Settings, wanted: Sequence[Entrant]) -> list[Entrant]:
    """Each as the log has it, or if it is new there, under a name that is free."""
    known = {(one.name_without_arm, one.arm): one for one in logged.entrants}
    taken = {name for name, _ in known}
    entrants = []
    for one in wanted:
        name = one.name_without_arm
        if was := known.get((name, one.arm)):
            changes = differences(was, structs.replace(one, name=was.name))
            _refuse((f"{was.name}'s {change}" for change in changes), "Give this entrant a `name` of its own")
        entrants.append(was or (structs.replace(one, name=f"{name} [{one.arm}]") if name in taken else one))
    return entrants


def extended(logged: Settings, wanted: Settings, entrants: Sequence[Entrant]) -> Settings:
    """The settings of the old grid and the new together."""
    _refuse(changed_conditions(logged, wanted), "Leave the setting out")
    return structs.replace(
        wanted,
        tasks=tuple(dict.fromkeys([*logged.tasks, *wanted.tasks])),
        entrants=(*logged.entrants, *(one for one in entrants if one not in logged.entrants)),
        repeats=max(logged.repeats, wanted.repeats),
    )


def require_same_versions(logged: RunState, versions: Mapping[str, str]) -> None:
    """Of what bears on scores: each agent's code, and the client."""
    known = set().union(*logged.versions.values())
    changed = {name: was for name, was in sorted(known) if name in versions and (name, versions[name]) not in known}
    changes = (f"the {name} is {was} in the log and {versions[name]} now" for name, was in changed.items())
    _refuse(changes, "Go back to that version")


def _refuse(changes: Iterable[str], remedy: str) -> None:
    if listed := "; ".join(changes):
        raise UsageError(
            f"the log cannot be extended, as its sessions met other conditions: {listed}. "
            f"{remedy}, or run into a new log and read the two together"
        )
