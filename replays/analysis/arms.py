"""Which entrants are the same contestant in different arms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import structs

from replays.settings import Arm, Entrant
from replays.state.run import RunState

ARMS: tuple[Arm, ...] = ("no-ask", "ask", "told")  # From the least that an agent can know to the most.


def counterparts(run_state: RunState) -> Iterator[tuple[str, dict[Arm, str]]]:
    """A name for each set of entrants that differ only in their arm, and its members. With one arm there are none."""
    everyone = run_state.settings.entrants
    if len({one.arm for one in everyone}) < 2:
        return
    alike = defaultdict(list)
    for one in everyone:
        conditions = run_state.conditions[one.name]
        model = one.model and structs.replace(one.model, base_url=None, endpoint=None, price=None)
        limits = structs.replace(conditions.limits, max_run_cost=None, max_attempts=1)
        key = structs.replace(one, name="", arm="ask", model=model), limits, conditions.resources, conditions.size
        alike[msgspec.json.encode(key, order="sorted")].append(one)
    for group in alike.values():
        for some in [group] if len({one.arm for one in group}) == len(group) else _by_name(group):
            yield " / ".join(dict.fromkeys(map(_plain_name, some))), {one.arm: one.name for one in some}


def _by_name(twins: Sequence[Entrant]) -> list[list[Entrant]]:
    groups = defaultdict(list)
    for one in twins:
        groups[_plain_name(one)].append(one)
    return list(groups.values())


def _plain_name(entrant: Entrant) -> str:
    return entrant.name.replace(f" [{entrant.arm}]", "")
