"""An experiment as flat rows."""

from typing import Any

from msgspec import Struct, structs

from replays.analysis.experiment import analyze_one
from replays.scoring.scores import score
from replays.state.experiment import Experiment

Row = dict[str, Any]


def sessions(experiment: Experiment) -> list[Row]:
    return [
        _flat(one) | {"z": one.trial and one.trial.z, "trusted": experiment.state.entrant(one.entrant).trusted}
        for one in score(experiment.state, experiment.head).sessions
    ]


def questions(experiment: Experiment) -> list[Row]:
    return [_flat(one) for session in experiment.state.sessions for one in analyze_one(experiment, session).questions]


def violations(experiment: Experiment) -> list[Row]:
    return [_flat(one) for session in experiment.state.sessions for one in analyze_one(experiment, session).violations]


def _flat(result: Struct) -> Row:
    return {name: value for name, value in structs.asdict(result).items() if not isinstance(value, tuple)}
