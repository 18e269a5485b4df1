import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli._shared import PATH, json_option, print_json

if TYPE_CHECKING:
    from orsim.exchange import Exchange
    from replays.settings import Settings
    from scenarios.task import Task


@click.command(short_help="Question a task's client by hand.")
@click.argument("task")
@click.argument("question")
@click.option("--client-model", metavar="MODEL", help="A model to play the client. [default: the offline client]")
@click.option("--client-policy", type=click.Choice(["paper", "released"]), help="[default: paper]")
@click.option("--size", type=click.Choice(["demo", "full"]), help="Of a bundled task. [default: demo]")
@click.option("--config", type=PATH, help="A TOML file of settings, which flags override.")
@click.option("--amended", is_flag=True, help="Ask as if every change of requirement had taken effect.")
@json_option
def ask(task: str, question: str, config: Path | None, amended: bool, as_json: bool, **flags: Any) -> None:
    """Put QUESTION to TASK's client as an agent's first, and show what was selected, decided and said.

    \b
    Example:
      arena ask grocery-store-runs "How long does loading take?"
    """
    import trio

    from arena.config import load_settings
    from orsim.client import ClientFault
    from replays.audit.text import exchange_lines
    from replays.terminal import safe
    from scenarios.load import load_task

    settings = load_settings(config, flags | {"agents": ("idle",)})  # So that no entrant objects to the client.
    loaded = load_task(task, settings.size)
    try:
        exchange = trio.run(_put, loaded, settings, os.fsencode(question), amended)
    except ClientFault as fault:
        sys.exit(f"arena: {safe(str(fault))}")
    if as_json:
        print_json(exchange)
    else:
        print(*exchange_lines(exchange), sep="\n")


async def _put(task: "Task", settings: "Settings", question: bytes, amended: bool) -> "Exchange":
    """It goes to the same client as an agent's question does, with a log that is thrown away."""
    from tempfile import TemporaryDirectory

    from arena.errors import UsageError
    from arena.models import open_providers
    from arena.recording.open_log import open_for_writing
    from arena.recording.recorder import create_log
    from arena.recording.session_log import SessionLog
    from arena.sessions.client import ClientSession
    from arena.sessions.clock import Clock
    from replays.events import Answered, Record
    from replays.state.run import SessionState
    from sandboxes.commands import Call

    model, records = settings.client_model, list[Record]()
    with TemporaryDirectory() as folder:
        create_log(path := Path(folder, "ask.db"), [])
        async with open_providers([model] if model else []) as providers, open_for_writing(path) as opened:
            log = SessionLog(opened.recorder, opened.log, SessionState("1", task.name, "author", 1))
            opened.recorder.observers += [records.append, log.state.apply]
            complete = providers.completer(model, log, "client") if model else None
            client = ClientSession(task, "ask", settings.policy, complete, log, Clock(log, settings.limits.time_limit))
            changed = [amendment.fact for amendment in task.ledger.amendments if amended]
            reply = await client.ask(Call(".", (question,)), changed)
    if not isinstance(last := records[-1].event, Answered):
        raise UsageError(reply.text)
    return last.exchange
