import sys
from pathlib import Path

import click

from arena.cli._shared import json_option, logs_argument, print_json


@click.command(short_help="Check logs, and list who was told what.")
@logs_argument
@click.option(
    "--expect", multiple=True, metavar="DIGEST", help="A head that `run` or `score` printed, which must still hold."
)
@click.option("--session", metavar="ID", help="List this session only.")
@click.option("--task", metavar="NAME", help="List this task only.")
@click.option("--fact", metavar="ID", help="List only the questions that drew this fact.")
@click.option("--summary", is_flag=True, help="Leave the questions out of the text.")
@json_option
def audit(logs: tuple[Path, ...], expect: tuple[str, ...], summary: bool, as_json: bool, **only: str | None) -> None:
    """Check each LOG's chain, run the client's controller again over every question, and check every reply.

    It exits with 1 if anything is amiss. Filters narrow the listing, never the checks.

    \b
    Example:
      arena audit runs/first.db --session 3
    """
    from arena.errors import UsageError
    from replays.audit import auditor
    from replays.state.experiment import open_logs

    with open_logs(logs) as opened:
        try:
            result = auditor.audit(opened, expect, auditor.Filter(**only))
        except auditor.NoMatch as error:
            raise UsageError(f"{', '.join(map(str, logs))}: {error}") from None
    if as_json:
        print_json(result)
    else:
        from replays.audit.text import conclusion, coverage, transcript
        from replays.terminal import console

        if not summary:
            sys.stdout.writelines(f"{line}\n" for line in transcript(result))
        console().print(coverage(result))
        print("", *conclusion(result), sep="\n")
    sys.exit(0 if result.ok else 1)
