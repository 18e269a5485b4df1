"""What `arena run --dry-run` prints."""

import math
import sys
from pathlib import Path
from typing import NoReturn

import trio

from arena.cli._shared import print_json
from arena.runs.display import Display
from arena.runs.dry_run import DryRun, dry_run
from arena.runs.plan import Planner
from replays.terminal import console, counted, dollars, safe, table


def show_dry_run(planner: Planner, extended_log: Path | None, as_json: bool) -> NoReturn:
    plan = trio.run(dry_run, planner, extended_log, Display().say)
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
    entrants = table("Entrant", "Agent", "Model", "Arm", "Estimate", left=4)
    for one in settings.entrants:
        model = safe(one.model.name) if one.model else "-"
        entrants.add_row(safe(one.name), one.agent, model, one.arm, dollars(plan.estimates[one.name]))
    out.print("", entrants)
    if not plan.probes:
        return
    models = table("For", "Model", "Endpoint", "$ per million in, out", "Rehearsal", left=5)
    for probe in plan.probes:
        price = f"{listed.input:g}, {listed.output:g}" if (listed := probe.model.price) else "unknown"
        where = probe.model.endpoint or ""
        models.add_row(*map(safe, (probe.user, probe.model.name, where, price, probe.problem or "ok")))
    out.print("", models)
    total = dollars(sum(filter(None, plan.estimates.values())))
    unpriced = ", without the models that have no price" if None in plan.estimates.values() else ""
    out.print(f"\nEstimated bill: {total}{unpriced}. This assumes that {plan.assumption}.")
