"""Checks this machine, by doing what a run would do."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Mapping

from msgspec import structs

from arena.runs.setup import models_of
from arena.sessions.equipment import Equipment
from arena.sessions.machine import computing_at_once, require_enough_cores
from replays.settings import Entrant, Settings
from replays.terminal import safe
from sandboxes.cache import cache_folder
from sandboxes.launchers import NAMES, make_launcher
from sandboxes.sandbox import open_sandbox
from sandboxes.spec import SandboxLost, SandboxWrecked, SetupError, Spec
from sandboxes.toolbox import packages

KEYS = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
SOLVERS = ("ortools", "highspy", "pyvrp", "scipy", "numba")
PROBE = f"""echo 'int main() {{}}' | c++ -x c++ - && ./a.out &&
python -c 'import platform, {", ".join(SOLVERS)}; print(platform.python_version())'"""


async def examine(settings: Settings) -> bool:
    """Print the findings. Says whether the chosen sandbox works."""
    chosen = settings.sandbox
    try:
        findings, works = await _try_out(settings), True
    except (SetupError, SandboxLost, SandboxWrecked) as error:
        findings, works = {"cause": str(error)}, False
    _show(f"The {chosen} sandbox {'works' if works else 'does not work'}", findings)
    _show("Other launchers", {name: _presence(name) for name in NAMES if name != chosen})
    _show("Cache", dict(_cache()))
    # A `key_variable` that is no variable's name may be a key, pasted in by mistake.
    named = (model.key_variable or "" for model in models_of(settings))
    keys = [*KEYS, *(name for name in named if name in os.environ or (name.isidentifier() and name.isupper()))]
    _show("Model variables", {name: "set" if os.environ.get(name, "").strip() else "not set" for name in keys})
    return works


async def _try_out(settings: Settings) -> dict[str, str]:
    require_enough_cores(settings := _as_for_an_agent(settings))
    launcher = make_launcher(settings.sandbox, settings.launcher)
    spec = Spec(f"doctor{secrets.token_hex(3)}", settings.resources)
    held = await launcher.prepare(spec.label, spec.resources, _report)
    equipment = Equipment(settings, spec, _report)
    for entrant in settings.entrants:
        spec = await equipment.spec_for(entrant)
    async with open_sandbox(launcher, spec) as sandbox:
        result = await sandbox.run(PROBE, 300)
    said = result.output.decode(errors="replace").strip()
    if result.exit_code != 0:
        raise SetupError(f"the compiler or the solvers do not work: {said}")
    solvers = ", ".join(f"{name} {packages()[name]}" for name in SOLVERS)
    share = spec.resources
    amounts = {
        "memory": f"{share.memory_mib} MiB",
        "processes": share.processes,
        "cpus": share.cpus,
        "disk": f"{share.disk_mib} MiB of files",
        "file": f"{share.file_mib} MiB",
    }
    limits = {name: f"{amounts[name]}, held by {how}" if amounts.get(name) else how for name, how in held.items()}
    computing = computing_at_once(settings, launcher.machines)
    return {"toolbox": f"Python {said}, {solvers}", **equipment.versions, **limits, "at once": computing}


def _as_for_an_agent(settings: Settings) -> Settings:
    """The controls, which are the default, need no compiler and no cores."""
    agents = tuple(entrant for entrant in settings.entrants if not entrant.scripted)
    return structs.replace(settings, entrants=agents or (Entrant("an agent", "command"),))


def _report(text: str) -> None:
    print(safe(text), file=sys.stderr)


def _presence(name: str) -> str:
    try:
        make_launcher(name, {})
    except SetupError as error:
        return str(error)
    return f"installed; `arena doctor --sandbox {name}` tries it out"


def _cache() -> Iterator[tuple[str, str]]:
    folder = cache_folder()
    yield "folder", f"{folder} (ARENA_CACHE moves it; `arena cache` lists and prunes it)"
    if folder.is_dir():
        yield "free", f"{shutil.disk_usage(folder).free / 1e9:,.1f} GB"


def _show(heading: str, rows: Mapping[str, str]) -> None:
    width = max(map(len, rows)) + 4
    print(safe(heading))
    for name, text in rows.items():
        print(safe(f"  {name}".ljust(width) + text.replace("\n", "\n" + " " * width)))
    print()
