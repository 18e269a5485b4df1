"""Just enough of an HTTP/1.1 server, on h11, for connections that arrive through an SSH forward."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

import h11
import trio

from arena.models.wire import EVENT_STREAM, Answer, encode

MAX_REQUEST = 32 << 20  # As the providers' own.


def refusal(status: int, message: str) -> Answer:
    """An error that the clients of all three APIs can read."""
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return Answer(status, {"content-type": "application/json"}, encode(body))


class HttpExchange:
    """One request, and the way to answer it."""

    def __init__(self, line: "_Line", head: h11.Request, body: bytes) -> None:
        self.method = head.method.decode()
        self.path, _, self.query = head.target.decode().partition("?")
        self.headers = {name.decode(): value.decode() for name, value in head.headers if value.isascii()}
        self.body = body
        self._line = line
        self._streaming = False

    async def keep_alive(self, seconds: float, done: trio.Event) -> None:
        """Begin a stream of events that say nothing, so that a client does not give up on a slow reply."""
        while not done.is_set():
            with trio.move_on_after(seconds) as waited:
                await done.wait()
            if waited.cancelled_caught:
                if not self._streaming:
                    self._streaming = True
                    await self._line.send(h11.Response(status_code=200, headers=[("content-type", EVENT_STREAM)]))
                await self._line.send(h11.Data(b": waiting\n\n"))

    async def answer(self, answer: Answer) -> None:
        if not self._streaming:
            await self._line.answer(answer, with_body=self.method != "HEAD")
        else:
            error = b"event: error\ndata: %b\n\n"
            body = answer.body if answer.streamed else error % b" ".join(answer.body.splitlines())
            await self._line.send(h11.Data(body), h11.EndOfMessage())


async def serve(
    listener: trio.abc.Listener[trio.SocketStream], handle: Callable[[HttpExchange], Awaitable[None]]
) -> None:
    async def converse(stream: trio.SocketStream) -> None:
        line = _Line(stream)
        while exchange := await line.receive():
            await handle(exchange)

    await trio.serve_listeners(converse, [listener])


class _Line:
    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self._http = h11.Connection(h11.SERVER)

    async def receive(self) -> HttpExchange | None:
        if self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
        with suppress(h11.RemoteProtocolError, trio.BrokenResourceError):
            if self._http.our_state is h11.IDLE and isinstance(head := await self._next(), h11.Request):
                body, size = [], 0
                while isinstance(part := await self._next(), h11.Data):
                    if (size := size + len(part.data)) <= MAX_REQUEST:
                        body.append(part.data)
                if size <= MAX_REQUEST:
                    return HttpExchange(self, head, b"".join(body))
                await self.answer(refusal(413, f"a request may have at most {MAX_REQUEST >> 20} MiB"))
        return None

    async def answer(self, answer: Answer, with_body: bool = True) -> None:
        kind = answer.headers.get("content-type", "application/json")
        head = [(b"content-type", kind.encode()), (b"content-length", b"%d" % len(answer.body))]
        body = [h11.Data(answer.body)] if with_body else []
        await self.send(h11.Response(status_code=answer.status, headers=head), *body, h11.EndOfMessage())

    async def send(self, *events: h11.Event) -> None:
        with suppress(trio.BrokenResourceError):  # A call is logged and paid for even if its client has left.
            await self._stream.send_all(b"".join(self._http.send(event) or b"" for event in events))

    async def _next(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            if self._http.they_are_waiting_for_100_continue:
                await self.send(h11.InformationalResponse(status_code=100, headers=[]))
            self._http.receive_data(await self._stream.receive_some(1 << 18))
        return event
