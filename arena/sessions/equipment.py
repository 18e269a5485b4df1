"""What each entrant's sandboxes get beyond the toolbox: a compiler, packages, programs and licences."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from arena.errors import UsageError
from arena.models.access import known_keys
from replays.settings import Entrant, Settings
from sandboxes import extra_tools
from sandboxes.cached_folders import in_thread
from sandboxes.spec import MIB, RUNTIME, Report, Spec

MAX_SECRET_FILE = MIB
SHORTEST_SECRET = 6  # To blank out a shorter text would garble what commands print.


class Equipment:
    def __init__(self, settings: Settings, spec: Spec, report: Report) -> None:
        self.versions: dict[str, str] = {}
        self._settings, self._spec, self._report = settings, spec, report
        self._specs: dict[str, Spec] = {}

    async def spec_for(self, entrant: Entrant) -> Spec:
        """It installs what is missing, or raises `SetupError` or `UsageError`."""
        if entrant.name not in self._specs:
            spec = self._spec if entrant.scripted else self._with_secrets(entrant)
            tools = [] if entrant.scripted else await in_thread(lambda: list(self._tools(entrant)))
            self._specs[entrant.name] = structs.replace(spec, mounts={one.path: one.folder for one in tools})
            if versions := [f"{name} {version}" for one in tools for name, version in one.versions.items()]:
                self.versions[f"tools of {entrant.name}"] = ", ".join(versions)
        return self._specs[entrant.name]

    def _tools(self, entrant: Entrant) -> Iterator[extra_tools.Tools]:
        packages, programs = additions(self._settings, entrant)
        if packages:
            yield extra_tools.python_packages(packages, self._report)
        if programs:
            yield extra_tools.programs(programs, self._report)
        yield extra_tools.compiler(self._report)

    def _with_secrets(self, entrant: Entrant) -> Spec:
        settings = self._settings
        values = {name: _variable(name) for name in (*settings.secret_variables, *entrant.secret_variables)}
        contents = {name: _file(path) for name, path in (settings.secret_files | entrant.secret_files).items()}
        texts = [*map(os.fsencode, values.values()), *contents.values()]
        models = [
            settings.client_model,
            settings.review_model,
            entrant.model,
            *(one.model for one in settings.entrants),
        ]
        if texts and any(key in text for key in known_keys(models) for text in texts):
            raise UsageError("a model's key may not be handed to a sandbox; the gateway adds it to an agent's calls")
        lines = {line.strip() for text in texts for line in text.splitlines()}
        return structs.replace(
            self._spec,
            env=values | {name: f"{RUNTIME}/secret-{name}" for name in contents},
            files={f"secret-{name}": content for name, content in contents.items()},
            secrets=tuple(sorted((line for line in lines if len(line) >= SHORTEST_SECRET), key=len, reverse=True)),
        )


def additions(settings: Settings, entrant: Entrant) -> tuple[list[str], list[str]]:
    """The packages and the programs that the run and the entrant ask for."""
    return sorted({*settings.packages, *entrant.packages}), sorted({*settings.programs, *entrant.programs})


def _variable(name: str) -> str:
    if name not in os.environ:
        raise UsageError(f"`secret_variables` names {name}, which is not set")
    return os.environ[name]


def _file(path: str) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MAX_SECRET_FILE + 1)
    except OSError as error:
        raise UsageError(f"`secret_files` names {path}: {error.strerror}") from None
    if len(content) > MAX_SECRET_FILE:
        raise UsageError(f"`secret_files` names {path}, which is larger than 1 MiB")
    return content
