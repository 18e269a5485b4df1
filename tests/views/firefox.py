"""Drives Debian's Firefox over WebDriver BiDi, with the few calls of Playwright's that the tests use.

Playwright itself needs a build of its own.
"""

import base64
import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008", "Escape": "\ue00c", "ArrowDown": "\ue015"}


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, count(1)
        self.keyboard = self
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(120))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, code):
        found = self._send(
            "script.evaluate",
            expression=f"JSON.stringify({code})",
            target={"context": self._context},
            awaitPromise=False,
        )
        return json.loads(found["result"].get("value", "null"))

    def press(self, chord):
        keys = [KEYS.get(key, key) for key in chord.split("+")]
        actions = [
            {"type": kind, "value": key} for kind, some in (("keyDown", keys), ("keyUp", keys[::-1])) for key in some
        ]
        self._send(
            "input.performActions", context=self._context, actions=[{"type": "key", "id": "keys", "actions": actions}]
        )

    def screenshot(self, path):
        path.write_bytes(
            base64.b64decode(self._send("browsingContext.captureScreenshot", context=self._context)["data"])
        )


@contextmanager
def firefox(program, profile):
    argv = [program, "--headless", "--no-remote", "--offline", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        argv, env={"HOME": str(profile), "PATH": "/usr/bin:/bin"}, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None, open_timeout=120) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
