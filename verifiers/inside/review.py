"""Stands in for the model endpoint that a public task's source review calls. Task code gets no network and no key."""

import json
import os
import socket
from base64 import b64encode
from collections.abc import Generator
from contextlib import suppress
from http.client import parse_headers
from pathlib import Path
from typing import Any

from .findings import text

KEY_VARIABLE = "ORLE_MODEL_REVIEW_API_KEY"


class Review:
    def __init__(self, program: str, evidence: dict[str, Any]) -> None:
        self._evidence = evidence
        self._listener = socket.create_server(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{self._listener.getsockname()[1]}/v1/chat/completions"
        policy = Path(program, "_model_review_policy.json")
        ours = {"enabled": True, "model": "reviewer", "endpoint": endpoint, "api_key_env": KEY_VARIABLE}
        policy.write_text(json.dumps(json.loads(policy.read_bytes()) | ours))
        os.environ[KEY_VARIABLE] = "relayed"

    def fileno(self) -> int:
        return self._listener.fileno()

    def lay_out(self, case: str, submitted: str) -> None:
        """Write the evidence where the task looks for it, bound to the very bytes that it judges."""
        given, output = (b64encode(Path(path).read_bytes()).decode() for path in (case, submitted))
        evidence = self._evidence | {"inputs_b64": [given], "output_b64": output}
        Path(submitted).with_suffix(".model_review_evidence.json").write_text(json.dumps(evidence))

    def relay(self) -> Generator[dict[str, Any], str, None]:
        """Take one request, yield it for the arena to answer, and reply as a chat completion."""
        connection, _ = self._listener.accept()
        with connection, connection.makefile("rb") as incoming:
            incoming.readline()
            request = json.loads(incoming.read(int(parse_headers(incoming)["Content-Length"])))
            content = yield {"question": _prompts(request)}
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}
            body = json.dumps({"object": "chat.completion", "model": "reviewer", "choices": [choice]})
            head = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nConnection: close"
            with suppress(OSError):  # The task may have stopped waiting.
                connection.sendall(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())


def _prompts(request: dict[str, Any]) -> list[str]:
    """A system prompt and a user message, which a model of any provider can take."""
    system: list[str] = []
    user: list[str] = []
    for message in request["messages"]:
        role, content = message["role"], message["content"]
        said = content if isinstance(content, str) else "".join(part["text"] for part in content)
        if role in ("system", "developer"):
            system.append(said)
        else:
            user.append(said if role == "user" else f"Your earlier reply:\n{said}")
    if form := request.get("response_format"):
        system.append(f"Reply with bare JSON and nothing else, as this response format asks: {json.dumps(form)}")
    return [text("\n\n".join(parts), 1 << 26) for parts in (system, user)]
