import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli._shared import COUNT, PATH, Number, json_option, next_steps, print_json

if TYPE_CHECKING:
    from scenarios.task import Size

SIZES = click.Choice(["demo", "full"])
STARTER = """\
  brief.md     the client's request, which the agent reads
  cases/       the data, a file or a folder for each case
  facts.toml   what the client tells only when asked
  verifier.py  the rules and the objective
  task.toml    the figures in the rules, and the reference objectives
  reference/   the plans that reach those objectives
"""
names_argument = click.argument("names", metavar="[TASK...]", nargs=-1)
size_option = click.option("--size", type=SIZES, default="demo", show_default=True, help="Of bundled tasks.")
out_option = click.option("--out", type=PATH, required=True, metavar="DIR", help="Each task gets a folder in here.")


@click.group(short_help="List, show, write, check, generate and import tasks.")
def task() -> None:
    """Work with tasks. A TASK is a bundled task or scenario, a task's folder, or a folder of tasks.

    \b
    Example:
      arena task new bakery
      arena task check bakery
    """


@task.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the bundled tasks. The bound gap is the most by which any plan could beat a reference, at full size.

    \b
    Example:
      arena task list --json
    """
    from replays.terminal import console, table
    from scenarios.suite.catalog import recipes
    from scenarios.suite.stored import summary

    tasks = [summary(recipe) for recipe in recipes()]
    if as_json:
        print_json({"tasks": tasks})
        return
    grid = table("Task", "Scenario", "Type", "Problem", "Cases", "Facts", "Bound gap", left=4)
    for one in tasks:
        gap = "-" if one.bound_gap is None else f"{one.bound_gap:.1%}"
        grid.add_row(one.name, one.scenario, one.type, one.problem_class, str(one.cases), str(one.facts), gap)
    console().print(grid)


@task.command(short_help="Show a task, with its hidden facts.")
@click.argument("name", metavar="TASK")
@size_option
def show(name: str, size: "Size") -> None:
    """Show a task's brief, files, references and facts, the hidden ones included.

    \b
    Example:
      arena task show grocery-store-runs
    """
    from arena.cli._tasks import describe
    from scenarios.load import load_task

    describe(load_task(name, size))


@task.command()
@click.argument("folder", metavar="DIR", type=PATH)
def new(folder: Path) -> None:
    """Write a small working task, to change into your own.

    \b
    Example:
      arena task new bakery
    """
    import shlex

    from arena.cli._tasks import say
    from scenarios.authoring.new import starter, write_folder

    write_folder(folder, starter())
    name = shlex.quote(str(folder))
    hints = {
        f"task check {name}": "after each change",
        f'ask {name} "How big is the oven?"': "hear its client",
        f"run {name} --model openai/gpt-5": "try an agent on it",
    }
    say(f"Wrote {folder}:\n{STARTER}\n{next_steps(hints)}")


@task.command()
@names_argument
@size_option
@click.option("--every-fact", is_flag=True, help="Try dropping every hidden fact, not just until three have mattered.")
@click.option(
    "--write-references", type=PATH, metavar="FILE", help="Save the objectives, for `arena run --references`."
)
@json_option
def check(names: tuple[str, ...], size: "Size", every_fact: bool, write_references: Path | None, as_json: bool) -> None:
    """Check that tasks are sound, by default the bundled ones. Exits with 1 if a check fails.

    \b
    Examples:
      arena task check bakery
      arena task check grocery-delivery --size full
    """
    import trio

    from arena.cli._tasks import check_all, report
    from replays.terminal import counted
    from scenarios import references
    from scenarios.load import load_tasks

    checked = trio.run(check_all, load_tasks(names, size), every_fact, not as_json)
    if write_references:
        found = {one.name: each.objectives for one in checked for each in one.checks if each.ok and each.objectives}
        references.write_references(write_references, found)
        report(f"{write_references}: wrote the references of {len(found)} of {counted(len(checked), 'task')}")
    ok = all(one.ok for one in checked)
    if as_json:
        print_json({"ok": ok, "tasks": checked})
    sys.exit(0 if ok else 1)


@task.command(short_help="Make a private suite.")
@names_argument
@click.option("--seed", type=int, help="To make the same tasks again. [default: one that nobody can guess]")
@out_option
@click.option("--size", type=SIZES, default="full", show_default=True)
def generate(names: tuple[str, ...], seed: int | None, out: Path, size: "Size") -> None:
    """Make a private suite: other rules, figures and data, and references solved again.

    At full size a task takes a few minutes of one core. If it is stopped, the same command goes on from there.

    \b
    Example:
      arena task generate grocery-delivery --size demo --out private
    """
    import trio

    from arena.cli._tasks import named_recipes, report, solve_all
    from scenarios.authoring.private import PrivateSuite

    suite, chosen = PrivateSuite(out, size, seed), named_recipes(names)
    if suite.guessable:
        report("A seed this small can be searched for, so these tasks are not private. Leave out --seed for that.")
    if len(due := [recipe for recipe in chosen if suite.lacks(recipe)]) < len(chosen):
        report(f"{out} has {len(chosen) - len(due)} of the {len(chosen)} already")
    sys.exit(0 if trio.run(solve_all, due, suite.draft, suite.keep) else 1)


@task.command(short_help="Make training variants ahead of time.")
@names_argument
@click.option("--count", type=COUNT, required=True, help="Seeds of each task.")
@click.option("--first", type=Number(click.IntRange(0, 2**63)), default=0, help="The first seed. [default: 0]")
@click.option("--size", type=SIZES, default="full", show_default=True)
def pool(names: tuple[str, ...], count: int, first: int, size: "Size") -> None:
    """Make the variants that `reset(seed=...)` gives, in $ARENA_POOL or else your data folder.

    At full size one takes a few minutes of one core. Those that the pool has already are kept.

    \b
    Example:
      arena task pool grocery-store-runs --count 100 --size demo
    """
    import trio

    from arena.cli._tasks import fill_pool, named_recipes

    sys.exit(0 if trio.run(fill_pool, named_recipes(names), size, range(first, first + count)) else 1)


@task.command(short_help="Solve and store the bundled references again.")
@names_argument
@size_option
@click.option(
    "--effort", type=Number(click.IntRange(0)), help="About the CPU-seconds for a case. 0 keeps a feasible plan."
)
def refresh(names: tuple[str, ...], size: "Size", effort: int | None) -> None:
    """Solve and store the bundled references again, in a checkout whose scenarios you have changed.

    The search goes on from a stored plan that is still feasible, and witnesses that still hold are kept.

    \b
    Example:
      arena task refresh grocery-delivery
    """
    from functools import partial

    import trio

    from arena.cli._tasks import named_recipes, solve_all
    from scenarios.suite.stored import bundled_draft, store

    make = partial(bundled_draft, size=size, stale=True)
    sys.exit(0 if trio.run(solve_all, named_recipes(names), make, store, effort) else 1)


@task.command(short_help="Make a log's better plans the references.")
@click.argument("log", type=PATH)
@names_argument
@click.option(
    "--references",
    type=PATH,
    default="references.json",
    show_default=True,
    metavar="FILE",
    help="Takes the references of bundled and public tasks.",
)
@click.option("--bundle", is_flag=True, help="In a checkout, for the next release: change the bundled references.")
@click.option("--reviewed", is_flag=True, help="With --bundle: a gain of over 3% has been read, and is no loophole.")
def adopt(log: Path, names: tuple[str, ...], references: Path, bundle: bool, reviewed: bool) -> None:
    """Where a plan in LOG is feasible and beats a static task's reference, or the task has none, make it the reference.

    A task of your own gets the plan, its objective and its source in its folder.

    \b
    Example:
      arena task adopt runs/first.db
      arena rejudge runs/first.db
    """
    from arena.cli import _adopt

    sys.exit(0 if _adopt.adopt(log, names, references, bundle, reviewed) else 1)


@task.command("import", short_help="Turn public routing and scheduling instances into tasks.")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
@out_option
@click.option("--reference", type=float, help="The best known objective. [default: from a .sol file beside FILE]")
@click.option("--distances", type=click.Choice(["rounded", "truncated", "exact"]), help="As the reference assumes.")
@click.option("--vehicles", type=Number(click.IntRange(min=1)), help="The fleet that the reference assumes.")
def import_(
    files: tuple[Path, ...], out: Path, reference: float | None, distances: str | None, vehicles: int | None
) -> None:
    """Turn VRPLIB, Solomon, FJSPLIB, PSPLIB, Patterson and bike rebalancing files into tasks.

    \b
    Examples:
      arena task import A-n32-k5.vrp C101.txt --out imported
      arena task import mk01.fjs --reference 40 --out imported
    """
    import trio

    from arena.cli._tasks import report, say
    from arena.errors import UsageError
    from scenarios.authoring.imports import refuse_beaten_references
    from scenarios.authoring.new import require_vacant, write_folder
    from scenarios.suite.importers import import_instance

    instances = [file for file in files if file.suffix != ".sol"]
    solutions = {file.with_suffix(".sol") for file in instances}  # As `folder/*` names them too.
    files = tuple(file for file in files if file not in solutions)
    if reference is not None and (len(files) > 1 or not 0 <= reference < math.inf):
        raise UsageError("--reference takes a finite number, not negative, and goes with a single file")
    drafts = {}
    for file in files:
        if (folder := out / file.stem) in drafts:
            raise UsageError(f"{file}: another of these files would also become {folder}")
        require_vacant(folder)
        drafts[folder] = import_instance(file, reference, distances, vehicles)
    trio.run(refuse_beaten_references, dict(zip(files, drafts.values(), strict=True)), report)
    for folder, draft in drafts.items():
        write_folder(folder, draft.files())
        known = [f"reference {one.objective:.10g}" for one in draft.references.values()]
        conventions = f", with {draft.conventions}" if draft.conventions else ""
        say(f"{folder}: {known[0] if known else 'no reference, so it counts towards Feas only'}{conventions}")
