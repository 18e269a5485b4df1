"""Checks the arena against a model server that it did not write: llama.cpp's, at URL, which speaks all three APIs.

It is meant for SmolLM2-135M-Instruct, which is far too small to do the task. What counts is that each session comes
to a judged end. The exit status is 0 if so.

\b
llama-server -m SmolLM2-135M-Instruct.gguf --jinja --port 8000
python -m benchmarks.local_model http://127.0.0.1:8000
"""

import tempfile
from pathlib import Path

import click
import tomli_w

from tests.support import BEST, Arena, deliver, write_task

# So small a model cannot write the selector's JSON unless the server holds it to this. The renderer is held to it too,
# so its drafts are rejected and the client falls back on the facts' own words.
IDS = {"type": "array", "items": {"enum": ["every-box", "weight", "cost", "method"]}, "minItems": 1, "maxItems": 3}
SELECTION = {"type": "object", "properties": {"fact_ids": IDS}, "required": ["fact_ids"]}


def settings(url: str) -> dict[str, object]:
    def model(protocol: str, **parameters: object) -> dict[str, object]:
        base_url = url if protocol == "anthropic" else f"{url}/v1"
        return {"name": f"{protocol}/local", "base_url": base_url, "parameters": {"temperature": 0, **parameters}}

    held = {"type": "json_schema", "json_schema": {"name": "selection", "schema": SELECTION}}
    entrants = [
        {"model": model("openai", max_tokens=60)},
        {"model": model("openai-responses", max_output_tokens=60)},
        {"model": model("anthropic", max_tokens=60)},
        # Nor does it ever ask anything, so this entrant puts the client to work.
        {"name": "asker", "command": f'ask "How heavy may a crate be?"; {deliver(BEST)}'},
    ]
    client = model("openai", max_tokens=60, response_format=held)
    return {"entrants": entrants, "client_model": client, "concurrency": 1, "limits": {"max_steps": 3}}


@click.command(help=__doc__)
@click.argument("url")
def main(url: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        arena = Arena(Path(folder))
        (arena.folder / "local.toml").write_text(tomli_w.dumps(settings(url)))
        print(arena("run", write_task(arena.folder / "crates"), "--config", "local.toml", "--log", arena.log).stdout)
        for session in range(1, 5):
            print(arena("replay", arena.log, session).stdout)
        print(arena("audit", arena.log).stdout)


if __name__ == "__main__":
    main()
