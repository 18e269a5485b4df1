"""A user's own program as the agent, calling its model through the gateway."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import trio
import trio.testing

from arena.gateway.http import serve
from arena.gateway.screen import Barred, Screen
from arena.models.apis import chat, messages, responses
from arena.models.wire import Answer
from replays import events as e
from replays.log import open_log
from tests.mocks import KEY, Cut, ModelServer, Refuse, Say
from tests.support import BEST, deliver, events

CHAT = "/v1/chat/completions"
HELLO = {"model": "mock", "messages": [{"role": "user", "content": "hello"}]}


@pytest.fixture
def code(tmp_path):
    folder = tmp_path / "mon agent é"
    folder.mkdir(0o700)
    Path(shutil.copy(Path(__file__).with_name("agent.py"), folder)).chmod(0o600)
    return folder


def posting(code, *requests, before="true"):
    line = f"{before}; python /opt/agent/agent.py {shlex.quote(json.dumps(requests))}"
    return "--agent-command", line, "--agent-mount", code, "--model", "openai/mock"


def answers(log):
    with open_log(log) as opened:
        [finished] = opened.records(e.CommandFinished)
        return [json.loads(line) for line in finished.event.output.text().splitlines()]


def test_calls_pass_through_metered_and_the_rest_is_refused(arena, task, code):
    requests = [
        (CHAT, HELLO),
        (CHAT, HELLO | {"stream": True}),
        ("/v1/responses", {"model": "mock", "input": "hello", "stream": True}),
        (CHAT, HELLO | {"model": "a-better-one"}),
        ("/v1/responses", {"model": "mock", "input": "hello", "tools": [{"type": "web_search"}]}),
        ("/v1/embeddings", HELLO),
        ("/v1/messages", HELLO),
    ]
    with ModelServer(lambda asked: Cut(Say("lost"), cleanly=True) if asked.number == 2 else "hi there") as server:
        [entrant] = arena.run(task, *posting(code, *requests), env=server.env)["entrants"]
    got = answers(arena.log)
    assert [status for status, _ in got] == [200, 200, 200, 400, 400, 404, 404]
    assert json.loads(got[0][1])["choices"][0]["message"]["content"] == "hi there"
    assert got[1][1].endswith("data: [DONE]\n\n") and '"choices":[]' not in got[1][1] and "lo" not in got[1][1]
    assert (entrant["model_calls"], entrant["input_tokens"], len(server.requests)) == (3, server.input_tokens, 4)
    assert server.requests[1].body["stream_options"] == {"include_usage": True}


def test_a_limit_ends_the_program_and_its_plan_is_judged(arena, task, code):
    with ModelServer(lambda _: "hi") as server:
        flags = posting(code, *[(CHAT, HELLO)] * 5, before=deliver(BEST))
        scores = arena.run(task, *flags, "--max-steps", 2, env=server.env)
    assert (scores["entrants"][0]["daq"], server.replies, events(arena.log, e.Submitted)[0].ending) == (1, 2, "steps")


def test_calls_made_at_once_keep_to_the_step_limit(arena, task, code):
    _, line, *rest = posting(code, (CHAT, HELLO))
    with ModelServer(lambda asked: Refuse(429, headers={"retry-after": 1}) if asked.number == 1 else "hi") as server:
        many = f"for n in 1 2 3 4 5 6; do ({line}) & done; wait"
        arena.run(task, "--agent-command", many, *rest, "--max-steps", 2, env=server.env)
    assert server.replies == len(events(arena.log, e.ModelCalled)) == 2


def test_refused_calls_count_towards_the_step_limit(arena, task, code):
    bad = HELLO | {"temperature": 9}
    with ModelServer(lambda asked: Refuse(400) if "temperature" in asked.body else "hi") as server:
        flags = posting(code, (CHAT, HELLO), *[(CHAT, bad)] * 20, before=deliver(BEST))
        [session] = arena.run(task, *flags, "--max-steps", 3, env=server.env)["sessions"]
    roles = [call.role for call in events(arena.log, e.ModelCalled)]
    assert (session["outcome"], session["ending"], roles) == ("feasible", "steps", ["agent", *["agent", "probe"] * 2])


def test_a_lasting_fault_is_an_error(arena, task, code):
    with ModelServer(lambda _: Refuse(500, headers={"retry-after": 0})) as server:
        [session] = arena.run(task, *posting(code, (CHAT, HELLO)), env=server.env, status=1)["sessions"]
    assert session["outcome"] == "error"


@pytest.mark.slow
def test_a_program_that_tires_of_a_failing_provider_is_an_error(arena, task, code):
    _, line, *rest = posting(code, (CHAT, HELLO))
    with ModelServer(lambda _: Refuse(429, headers={"retry-after": 600})) as server:
        impatient = f"timeout 8 sh -c {shlex.quote(line)}; true"
        [session] = arena.run(task, "--agent-command", impatient, *rest, env=server.env, status=1)["sessions"]
    assert session["outcome"] == "error" and "429" in session["cause"]


def test_a_marked_key_appears_nowhere(arena, task, code):
    def echo(asked):
        secrets = f"{asked.headers['authorization']} url-secret-0123"
        if "test of the connection" in asked.system and asked.number < 10:
            return "OK"
        return Refuse(400, secrets) if asked.number > 1 else Refuse(500, secrets, {"retry-after": 0})

    look = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -r sk- /run /input /home /tmp /opt/agent"
    with ModelServer(echo) as server:
        env = server.env | {"OPENAI_BASE_URL": f"{server.url}/v1?token=url-secret-0123"}
        flags = *posting(code, (CHAT, HELLO), before=look), "--agent", "shell", "--concurrency", 1
        runs = [arena("run", task, *flags, *more, env=env, status=1) for more in (["--log", arena.log], ["--dry-run"])]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    for kind in "events", "sessions", "atif":
        arena("export", arena.log, "--format", kind, "--out", arena.folder / f"out-{kind}")
    runs += [arena("replay", arena.log, session) for session in (1, 2)]
    with open_log(arena.log) as log:
        outputs = [record.event.output.read() for record in log.records(e.CommandFinished)]
    files = [path.read_bytes() for path in arena.folder.rglob("*") if path.is_file()]
    everything = b"".join([*outputs, *files, *((run.stdout + run.stderr).encode() for run in runs)])
    assert b"Bearer [key] [key]" in outputs[0] and b"OPENAI_API_KEY=arena-gateway" in outputs[0]
    assert KEY.encode() not in everything
    assert b"url-secret" not in everything


def test_a_mount_shows_no_task_key_or_log(arena, task, code):
    assert "may not see" in arena("run", task, "--agent-command", "ls", "--agent-mount", ".", status=2).stderr
    arena("run", task, "--agent", "idle", "--log", code / "old.db")
    arena("report", code / "old.db", "--out", code / "report.html")
    arena("export", code / "old.db", "--format", "events", "--out", code / "events.jsonl")
    arena("export", code / "old.db", "--format", "atif", "--out", "atif")
    (arena.folder / "atif" / "1.json").rename(code / "1.json")
    arena.run(task, "--agent-command", """printf '"%s"\\n' /opt/agent/*""", "--agent-mount", code)
    assert answers(arena.log) == ["/opt/agent/agent.py"]
    (code / ".env").write_text(f"OPENAI_API_KEY={KEY}")
    with ModelServer(str) as server:
        for flags in posting(code), ("--agent-command", "cat /opt/agent/.env", "--agent-mount", code):
            assert ".env: it holds" in arena("run", task, *flags, env=server.env, status=2).stderr


def user_part(part):
    return [{"role": "user", "content": [part]}]


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        (chat, {"web_search_options": {}}),
        (chat, {"plugins": [{"id": "web"}]}),
        (chat, {"messages": user_part({"type": "image_url", "image_url": {"url": "https://example.com/a.png"}})}),
        (chat, {"messages": [1]}),
        (chat, {"tools": [{"googleSearch": {}}]}),
        (chat, {"tools": [{"type": "browser_search", "environment": {"type": "local"}}]}),
        (responses, {"tools": [{"type": "mcp"}]}),
        (responses, {"tools": [{"type": "namespace", "tools": [{"type": "code_interpreter"}]}]}),
        (responses, {"input": user_part({"type": "input_file", "file_url": "https://example.com/a.pdf"})}),
        (messages, {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}),
        (messages, {"messages": user_part({"type": "tool_addition", "tool": {"type": "web_search_20260318"}})}),
        (messages, {"mcp_servers": [{"name": "any"}]}),
    ],
)
def test_the_screen_bars_ways_round_the_closed_network(api, fields):
    with pytest.raises(Barred):
        Screen("mock").admit(api, json.dumps({"model": "mock"} | fields).encode())


def test_the_screen_admits_links_that_are_only_words_and_images_sent_whole():
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    call = {"type": "tool_use", "input": {"url": "https://example.com", "tools": [{"type": "hammer"}]}}
    body = {"model": "mock", "messages": user_part(image) + user_part(call), "tools": [{"name": "web_search"}]}
    assert len(Screen("mock").admit(messages, json.dumps(body).encode())[1]) == 2


async def test_a_slow_stream_is_kept_alive_and_can_still_fail(nursery):
    async def handle(exchange):
        async with trio.open_nursery() as waiting:
            waiting.start_soon(exchange.keep_alive, 0.01, done)
        await exchange.answer(Answer(400, {}, b'{\n"error": "no"}'))

    done = trio.Event()
    [listener] = await trio.open_tcp_listeners(0, host="127.0.0.1")
    nursery.start_soon(serve, listener, handle)
    async with await trio.testing.open_stream_to_socket_listener(listener) as stream:
        await stream.send_all(b"POST / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n")
        got = b""
        async for chunk in stream:
            if b": waiting\n\n" in (got := got + chunk):
                done.set()
    assert got.startswith(b"HTTP/1.1 200") and b'event: error\ndata: { "error": "no"}\n\n' in got
