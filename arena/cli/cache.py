import click

from arena.cli._shared import Number, json_option, print_json


@click.command(short_help="List or prune what the arena has built and fetched.")
@click.option("--prune", is_flag=True, help="Remove what is outdated or long unused, unless a run is using it.")
@click.option("--days", type=Number(click.FloatRange(0)), default=14, help="How long unused. [default: 14]")
@json_option
def cache(prune: bool, days: float, as_json: bool) -> None:
    """List the toolboxes, compilers, packages, models and copies of mounts that the cache holds.

    Whatever is pruned is built again when a run needs it. ARENA_CACHE moves the cache.

    \b
    Example:
      arena cache --prune --days 0
    """
    from arena.errors import UsageError
    from replays.terminal import console, safe, table
    from sandboxes import cache_pruning
    from sandboxes.cache import cache_folder

    try:
        entries = list(cache_pruning.prune(days)) if prune else cache_pruning.entries()
    except OSError as error:
        raise UsageError(f"{error.filename or cache_folder()}: {error.strerror}") from None
    if as_json:
        return print_json({"folder": str(cache_folder()), "removed" if prune else "entries": entries})
    rows = table("Name", "State", "MB", "Days unused", left=2)
    for one in entries:
        state = "removed" if prune else "in use" if one.in_use else "outdated" if one.outdated else ""
        rows.add_row(safe(one.name), state, f"{one.size / 1e6:,.0f}", f"{one.idle_days:.0f}")
    if entries:
        console().print(rows)
    total = f"{sum(one.size for one in entries) / 1e9:,.1f} GB"
    console().print(safe(f"{'Removed ' + total + ' from' if prune else total + ' in'} {cache_folder()}"))
    return None
