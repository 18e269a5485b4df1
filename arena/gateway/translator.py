"""Lets a program that speaks Anthropic Messages use a model that speaks an OpenAI API.

LiteLLM does the translating, in an environment and a process of its own. It is given neither key nor endpoint: the
gateway makes the call, so the log holds what the provider was really sent, and the usage that it really gave.
"""

import subprocess
import threading
import weakref
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import trio

from arena.errors import ModelFault
from arena.installs import install
from arena.models.apis import chat
from arena.models.apis.shapes import Api, Json
from arena.models.wire import EVENT_STREAM, Answer, decode, encode
from sandboxes.building import call
from sandboxes.spec import Report
from sandboxes.toolbox import toolbox

SCRIPT = Path(__file__).parent / "inside" / "translate.py"
PINS = Path(__file__).with_name("translator.txt")
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION"}  # No download, and no .env file.


class Translator:
    def __init__(self, python: Path) -> None:
        self.version = dict(line.split("==") for line in PINS.read_text().split())["litellm"]
        self._python = python
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    async def request(self, api: Api, body: bytes) -> tuple[Json, list[bytes]]:
        """The fields and the messages of a request in `api`."""
        fields: Json = await self._ask("request", api is chat, msgspec.Raw(body.replace(b"\n", b" ")))
        return fields, [encode(message) for message in fields.pop(api.HISTORY)]

    async def reply(self, api: Api, whole: Json, stream: bool) -> Answer:
        text: str = await self._ask("reply", api is chat, whole, stream)
        return Answer(200, {"content-type": EVENT_STREAM if stream else "application/json"}, text.encode())

    async def _ask(self, *words: object) -> Any:
        line = await trio.to_thread.run_sync(self._exchange, encode(words) + b"\n", abandon_on_cancel=True)
        answer = decode(line) if line.endswith(b"\n") else {"error": "its process ended"}
        if "error" in answer:
            raise ModelFault(f"LiteLLM could not translate a {words[0]}: {answer['error']}")
        return answer["value"]

    def _exchange(self, line: bytes) -> bytes:
        with self._turn, suppress(BrokenPipeError):
            if not self._process or self._process.poll() is not None:
                self._process = self._start()
            assert self._process.stdin and self._process.stdout
            self._process.stdin.write(line)
            self._process.stdin.flush()
            return self._process.stdout.readline()
        return b""

    def _start(self) -> subprocess.Popen[bytes]:
        """If the arena is killed, the end of its input ends the process."""
        argv = [str(self._python), "-I", "-X", "utf8", str(SCRIPT)]
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=nowhere, env=OFFLINE, start_new_session=True)
        weakref.finalize(self, process.kill)
        return process


async def prepare_translator(report: Report) -> Translator:
    def build(folder: Path) -> None:
        from uv import find_uv_bin

        call(find_uv_bin(), "venv", "--quiet", "--python", toolbox(report) / "bin" / "python", folder)
        call(find_uv_bin(), "pip", "install", "--quiet", "--python", folder, "--no-deps", "-r", PINS)

    folder = await install("LiteLLM", f"litellm-{sha256(PINS.read_bytes()).hexdigest()[:12]}", build, report)
    return _shared(folder / "bin" / "python")


_shared = cache(Translator)
