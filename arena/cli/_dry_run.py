"""What `arena run --dry-run` prints."""

import math
import sys
from pathlib import Path
from typing import NoReturn

import trio

from arena.cli._shared import print_json
from arena.runs.dry_run import DryRun, dry_run
from arena.runs.plan import Planner
from replays.terminal import console, counted, safe, table


def show_dry_run(planner: Planner, extended_log: Path | None, as_json: bool) -> NoReturn:
    plan = trio.run(dry_run, planner, extended_log)
    (print_json if as_json else _print)(plan)
    sys.exit(1 if any(probe.problem for probe in plan.probes) else 0)


def _print(plan: DryRun) -> None:
    out, settings = console(), plan.settings
    if not plan.sessions:
        out.print("The log lacks no session of this grid.")
        return
    sizes = {"task": len(plan.tasks), "entrant": len(settings.entrants), "repeat": settings.repeats}
    grid = " x ".join(counted(size, noun) for noun, size in sizes.items())
    cells = math.prod(sizes.values())
    lacking = "" if cells == plan.sessions else f", of which the log lacks {plan.sessions:,}"
    out.print(f"{grid} = {counted(cells, 'session')}{lacking}, up to {settings.concurrency} at once")
    out.print(f"{plan.computing}\n")
    out.print(safe(f"Tasks: {', '.join(plan.tasks)}"))
    for name, cause in plan.skipped.items():
        out.print(safe(f"Skipped: {name}: {cause}"))
    entrants = table("Entrant", "Agent", "Model", "Arm", left=4)
    for one in settings.entrants:
        entrants.add_row(safe(one.name), one.agent, safe(one.model.name) if one.model else "-", one.arm)
    out.print("", entrants)
    models = table("Model", "Endpoint", "$ per million in, out", "Test call", left=4)
    for probe in plan.probes:
        model = probe.model
        price = f"{model.price.input:g}, {model.price.output:g}" if model.price else "unknown"
        models.add_row(*map(safe, (model.name, model.endpoint or "", price, probe.problem or "ok")))
    if plan.probes:
        out.print("", models)
