"""A stand-in for a model provider, so that the examples need no key. It knows only the task of `arena task new`.

Both its models are scripts. `curious` asks the client before it plans, and `hasty` does not.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUESTIONS = "ask 'How many trays fit in the oven'; ask 'Allergies, and which orders may not share a bake'"
ONE_BAKE_EACH = "[[order] for order in orders]"  # It breaks no rule, but wastes gas.
ALL_AT_ONCE = "[orders]"
SOLVER = """python - <<'END'
import csv, json, pathlib
for case in pathlib.Path("/input").glob("*.csv"):
    orders = [row["order"] for row in csv.DictReader(case.open())]
    pathlib.Path(f"/output/{case.stem}.json").write_text(json.dumps({"bakes": %s}))
END"""
SCRIPTS = {"curious": [QUESTIONS, SOLVER % ONE_BAKE_EACH], "hasty": [SOLVER % ALL_AT_ONCE]}


class ChatCompletions(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        script = SCRIPTS[request["model"]]
        step = sum(message["role"] == "assistant" for message in request["messages"])
        name, arguments = ("bash", {"command": script[step]}) if step < len(script) else ("submit", {})
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call{step}", "type": "function", "function": function}
        choice = {"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass


def start() -> str:
    """Serve on this machine until the process ends. Gives the base URL."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), ChatCompletions)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"
