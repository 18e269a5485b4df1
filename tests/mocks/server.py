import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.mocks import spelling
from tests.mocks.script import Asked, Cut, Raw, Refuse, Say

KEY = "sk-marked-7f3a9c1e5b"
PATHS = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "messages"}
OUTPUT_TOKENS = 20


class ModelServer(ThreadingHTTPServer):
    """Serves on threads while it is entered. Tokens are counted for the replies that it sent whole."""

    request_queue_size = 1024
    block_on_close = False

    def __init__(self, script, apis=("chat", "responses", "messages")):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.apis = script, apis
        self.requests = []
        self.replies = self.input_tokens = self.output_tokens = 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_BASE_URL": self.url}
        self.env |= {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        server, size = self.server, int(self.headers["content-length"])
        raw = self.rfile.read(size)
        api = next((api for path, api in PATHS.items() if self.path.partition("?")[0].endswith(path)), None)
        if api not in server.apis or len(raw) < size:
            return self.refuse(Refuse(404, "no such endpoint"))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            asked = Asked(api, json.loads(raw), headers, size, len(server.requests) + 1, self.path)
            server.requests.append(asked)
        reply = server.script(asked)
        if isinstance(reply, Raw):
            kind = "application/json" if reply.body.startswith("{") else "text/event-stream"
            return self.send(reply.status, {"content-type": kind}, reply.body.encode())
        if isinstance(reply, Refuse):
            return self.refuse(reply)
        return self.reply(asked, Say(reply) if isinstance(reply, str) else reply)

    def reply(self, asked, reply):
        say = reply.say if isinstance(reply, Cut) else reply
        whole, events = getattr(spelling, asked.api)(say, asked.number, asked.size // 4, OUTPUT_TOKENS)
        streamed = asked.body.get("stream")
        headers = {"content-type": "text/event-stream" if streamed else "application/json"}
        body = (spelling.stream(asked.api, events) if streamed else json.dumps(whole)).encode()
        if not isinstance(reply, Cut):
            with self.server.lock:
                self.server.replies += 1
                self.server.input_tokens += asked.size // 4
                self.server.output_tokens += OUTPUT_TOKENS
            return self.send(200, headers, body)
        half = body[: body.rfind(b"\n\n", 0, len(body) // 2) + 2]
        self.close_connection = not reply.cleanly
        return self.send(200, headers, half, len(half if reply.cleanly else body))

    def refuse(self, refusal):
        kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
        error = {"type": "error", "error": {"type": kind.get(refusal.status, "api_error"), "message": refusal.message}}
        self.send(refusal.status, {"content-type": "application/json", **refusal.headers}, json.dumps(error).encode())

    def send(self, status, headers, body, length=None):
        self.send_response(status)
        for name, value in {**headers, "content-length": length or len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
