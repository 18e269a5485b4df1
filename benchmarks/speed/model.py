"""A chat-completions server that costs next to nothing, so that the harness alone is timed.

python -m benchmarks.speed.model STEPS LATENCY
"""

import asyncio
import re
import sys
from functools import cache

import msgspec

from tests.mocks import Call, Say, spelling
from tests.support import BEST, deliver


class Message(msgspec.Struct):
    role: str


class Request(msgspec.Struct):
    messages: list[Message]
    tools: tuple[dict, ...] = ()
    stream: bool = False


def step(turn: int) -> str:
    """2 KB of output, different on each turn."""
    first = 1_000_000 + 256 * turn
    return f"seq {first} {first + 255}"


@cache
def prose(words: int) -> bytes:
    """A streamed reply, a word to a chunk."""
    opening, word, *ending = spelling.chat(Say("w"), 0, 10, words)[1]
    return spelling.stream("chat", [opening, *[word] * words, *ending]).encode()


def answer(raw: bytes, steps: int) -> tuple[str, bytes]:
    request = msgspec.json.decode(raw, type=Request)
    if not request.tools:
        return "text/event-stream", prose(steps)
    turn = sum(message.role == "assistant" for message in request.messages)
    tools = {tool["function"]["name"]: tool["function"] for tool in request.tools}
    name, value = ("submit", "done") if turn == steps else ("bash", deliver(BEST) if turn == steps - 1 else step(turn))
    arguments = dict.fromkeys(tools[name]["parameters"].get("required", ()), value)
    whole, events = spelling.chat(Say(calls=(Call(name, arguments),)), turn, len(raw) // 4, 20)
    if request.stream:
        return "text/event-stream", spelling.stream("chat", events).encode()
    return "application/json", msgspec.json.encode(whole)


async def main(steps: int, latency: float) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                size = int(re.search(rb"(?i)content-length: *(\d+)", head)[1])
                kind, body = answer(await reader.readexactly(size), steps)
                await asyncio.sleep(latency)
                head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write(head.encode() + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=2048, limit=1 << 22)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), float(sys.argv[2])))
