"""Runs `arena serve`, and speaks to it as a plain WebSocket client."""

import json
import signal
from contextlib import contextmanager

from websockets.sync.client import connect


@contextmanager
def serving(arena, *args):
    with arena.start("serve", *args, "--log", arena.log, "--port", 0, "--arm", "no-ask") as server:
        try:
            url, token = (server.stdout.readline().split()[1] for _ in range(2))

            def client(token=token, **options):
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                return connect(f"ws{url[4:]}/ws", additional_headers=headers, proxy=None, open_timeout=60, **options)

            yield client, server
            server.send_signal(signal.SIGTERM)
            _, said = server.communicate(timeout=120)
            assert (server.returncode, "Traceback" in said) == (130, False), said
        finally:
            server.kill()


def call(client, kind, **data):
    client.send(json.dumps({"type": kind, "data": data}))
    return json.loads(client.recv(300))["data"]
