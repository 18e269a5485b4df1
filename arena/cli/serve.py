import gc
import os
import secrets
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from arena.cli._outside import with_session_flags
from arena.cli._shared import COUNT, PATH, POSITIVE, Number


@with_session_flags("policy")
@click.command(short_help="Serve tasks to a trainer, over OpenEnv's protocol.")
@click.argument("tasks", metavar="[TASK...]", nargs=-1)
@click.option("--log", type=PATH, help="The file to create. [default: runs/DATE-TIME.db]")
@click.option("--port", type=Number(click.IntRange(0, 65535)), default=8000, help="0 takes a free one. [default: 8000]")
@click.option("--concurrency", type=COUNT, default=128, help="Clients at once. [default: 128]")
@click.option(
    "--idle-timeout", type=POSITIVE, default=1800, metavar="SECONDS", help="Of a silent client. [default: 1800]"
)
def serve(
    log: Path | None, port: int, idle_timeout: float, config: Path | None, name: str | None, **flags: Any
) -> None:
    """Serve each TASK, by default the bundled suite, on loopback until Ctrl-C.

    Clients must send the header `Authorization: Bearer TOKEN`. The token is $ARENA_TOKEN, or else is made and printed.

    \b
    Example:
      arena serve grocery-delivery --size demo --log train.db --port 8000
    """
    import trio

    from arena.errors import UsageError

    if not find_spec("websockets"):
        raise UsageError("serving needs the extra `serve`: pip install 'or-arena[serve]'")

    from arena.outside.host import new_run, open_host
    from arena.outside.openenv import LOOPBACK, Server
    from arena.runs.display import Display
    from arena.runs.runner import stop_signals
    from arena.runs.startup import log_path
    from arena.scopes import background

    log, say, given = log_path(log, extend=False), Display().say, os.environ.get("ARENA_TOKEN", "").strip()
    token = given or secrets.token_urlsafe()

    async def until_stopped() -> None:
        try:
            listeners = await trio.open_tcp_listeners(port, host=LOOPBACK)
        except OSError as error:
            raise UsageError(f"cannot listen on port {port}: {error.strerror}") from None
        async with open_host(log, new_run("policy", config, flags, name), say) as host, background() as tasks:
            gc.freeze()
            gc.set_threshold(700)  # The usual one again, or each session's cycles would lie about for hundreds more.
            with stop_signals() as signals:
                tasks.start_soon(Server(host, token, idle_timeout).serve, listeners)
                say(f"Serving {', '.join(host.tasks.named)}, into {log}")
                address = f"http://{LOOPBACK}:{listeners[0].socket.getsockname()[1]}"
                with suppress(OSError):
                    print(f"URL: {address}" + ("" if given else f"\nToken: {token}"), flush=True)
                await anext(signals)

    trio.run(until_stopped)
    raise KeyboardInterrupt
