"""Checks the arena against a model server that it did not write: `transformers serve`, with SmolLM2-135M-Instruct.

The model is far too small to do the task. What counts is that each session comes to a judged end.

python -m benchmarks.local_model PATH/TO/transformers
"""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from tests.support import BEST, Arena, deliver, write_task

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONFIG = """
tasks = ["crates"]
concurrency = 1
client_model = {model}
limits.max_steps = 3

[[entrants]]
name = "shell"
model = {model}

# So small a model never asks anything, so this entrant puts the client to work.
[[entrants]]
name = "asker"
command = '''ask "How heavy may a crate be?"; {deliver}'''
"""


@click.command(help=__doc__)
@click.argument("transformers", type=click.Path(exists=True, path_type=Path))
def main(transformers: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = [transformers, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(argv, stdout=sys.stderr) as server, tempfile.TemporaryDirectory() as folder:
        try:
            wait_for(server, port)
            play(Arena(Path(folder)), port)
        finally:
            server.terminate()


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(1)
    sys.exit("the server did not start")


def play(arena: Arena, port: int) -> None:
    write_task(arena.folder / "crates")
    model = f'{{ name = "openai/{MODEL}", base_url = "http://127.0.0.1:{port}/v1", parameters.max_tokens = 60 }}'
    (arena.folder / "local.toml").write_text(CONFIG.format(model=model, deliver=deliver(BEST)))
    print(arena("run", "--config", "local.toml", "--log", arena.log).stdout)
    for session in 1, 2:
        print(arena("replay", arena.log, session).stdout)
    print(arena("audit", arena.log).stdout)


if __name__ == "__main__":
    main()
