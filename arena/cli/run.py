from pathlib import Path
from typing import Any

import click

from arena.agents import KINDS
from arena.cli._shared import CAP, COUNT, PATH, POSITIVE, Number, json_option, references_option

AGENTS = [name for name, kind in KINDS.items() if not kind.defined_by]


@click.command(short_help="Run agents on tasks, into a log.")
@click.argument("tasks", metavar="[TASK...]", nargs=-1)
@click.option(
    "--model", "models", multiple=True, metavar="MODEL", help="openai/NAME, openai-responses/NAME or anthropic/NAME."
)
@click.option("--agent", "agents", multiple=True, type=click.Choice(AGENTS), help="With --model alone it is shell.")
@click.option("--agent-command", metavar="LINE", help="Any shell line as the agent. Its exit ends the session.")
@click.option("--agent-mount", metavar="DIR", help="A folder with that agent's code, shown at /opt/agent.")
@click.option("--arm", "arms", multiple=True, type=click.Choice(["ask", "no-ask", "told"]), help="[default: ask]")
@click.option("--repeats", type=COUNT, help="Sessions for each entrant on each task. [default: 1]")
@click.option("--concurrency", type=COUNT, help="Sessions at once. [default: 8]")
@click.option("--log", type=PATH, help="The file to create. [default: runs/DATE-TIME.db]")
@click.option("--extend", is_flag=True, help="Add to --log the sessions that it lacks. Other settings are the log's.")
@click.option("--config", type=PATH, help="A TOML file of settings, which flags override.")
@click.option("--seed", type=int, metavar="N", help="Seeds the scripted controls. [default: 0]")
@click.option(
    "--size", type=click.Choice(["demo", "full"]), help="Of bundled tasks. [default: full; demo for controls]"
)
@references_option
@click.option("--quality-cap", type=CAP, help="The highest Q. [default: 2]")
@click.option("--client-model", metavar="MODEL", help="A model to play the client. [default: the offline client]")
@click.option("--client-policy", type=click.Choice(["paper", "released"]), help="[default: paper]")
@click.option("--review-model", metavar="MODEL", help="A model for public tasks that have the source reviewed.")
@click.option(
    "--sandbox", metavar="NAME", help="Where sessions run; `arena doctor` lists the choices. [default: local]"
)
@click.option("--cpus", type=COUNT, help="Cores that a session has to itself while it computes. [default: 1]")
@click.option("--memory", "memory_mib", type=COUNT, metavar="MIB", help="For each session. [default: 8192]")
@click.option("--max-steps", type=COUNT, help="Model calls in a session. [default: 1000]")
@click.option("--max-questions", type=Number(click.IntRange(min=0)), help="Questions in a session. [default: 200]")
@click.option("--max-cost", type=POSITIVE, metavar="USD", help="For each session.")
@click.option("--max-run-cost", type=POSITIVE, metavar="USD", help="For the whole run.")
@click.option("--time-limit", type=POSITIVE, metavar="SECONDS", help="Working time in a session. [default: 43200]")
@click.option("--command-timeout", type=POSITIVE, metavar="SECONDS", help="For one command. [default: 3600]")
@click.option("--judge-timeout", type=POSITIVE, metavar="SECONDS", help="For judging one case. [default: 120]")
@click.option("--dry-run", is_flag=True, help="Show the grid, rehearse each entrant, and estimate the bill.")
@json_option
def run(log: Path | None, extend: bool, config: Path | None, dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Run every entrant on every TASK: a bundled task or scenario, a task's folder, or a folder of tasks.

    With no task it runs the bundled suite. With no model and no agent, the scripted controls run.
    Repeat --model, --agent or --arm to compare several. Keys come from OPENAI_API_KEY and ANTHROPIC_API_KEY, and
    other endpoints from OPENAI_BASE_URL and ANTHROPIC_BASE_URL.

    \b
    Examples:
      arena run grocery-delivery
      arena run grocery-delivery --model openai/gpt-5 --model openai/gpt-5-mini --repeats 3 --max-cost 5
      arena run --log runs/first.db --extend --model anthropic/claude-sonnet-4-5
    """
    from functools import partial

    from arena.cli._running import run_and_exit
    from arena.runs.display import Display
    from arena.runs.grid import plan_grid
    from arena.runs.startup import log_path

    log, planner = log_path(log, extend), partial(plan_grid, config, flags, Display().say)
    if dry_run:
        from arena.cli._dry_run import show_dry_run

        show_dry_run(planner, log if extend else None, as_json)
    run_and_exit(log, planner, as_json, new=not extend)
