"""rattler cannot speak to a SOCKS proxy, and httpx can. So behind one, rattler is given a mirror on loopback."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import httpx
from rattler import Client
from rattler.networking import MirrorMiddleware


@contextmanager
def relayed(channel: str, proxy: str) -> Iterator[Client]:
    """A client for that channel's address, which ends in a slash."""

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            try:
                reply = http.request(self.command, channel + self.path.lstrip("/"))
                status, content = reply.status_code, reply.content
            except Exception as error:  # socksio's errors are none of httpx's.
                return self.send_error(502, explain=repr(error))
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
            return None

        do_HEAD = do_GET

        def log_message(self, *_: object, **__: object) -> None:
            pass

    with (
        httpx.Client(proxy=proxy, follow_redirects=True, timeout=120) as http,
        ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            with patch.dict(os.environ, NO_PROXY="127.0.0.1"):  # A client reads the variables as it is made.
                client = Client([MirrorMiddleware({channel: [f"http://127.0.0.1:{server.server_port}/"]})])
            yield client
        finally:
            server.shutdown()
