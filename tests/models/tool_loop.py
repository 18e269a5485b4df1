"""A user's agent with a tool loop of its own, in whichever API its argument names. It sends each turn back whole."""

import json
import os
import subprocess
import sys
import urllib.request

api = sys.argv[1]
tool = {"name": "bash", "parameters": {"type": "object", "properties": {"command": {"type": "string"}}}}
path, field, tool = {
    "chat": ("/v1/chat/completions", "messages", {"type": "function", "function": tool}),
    "responses": ("/v1/responses", "input", {"type": "function", **tool}),
    "messages": ("/v1/messages", "messages", {"name": "bash", "input_schema": tool["parameters"]}),
}[api]
history = [{"role": "user", "content": "Go."}]
body = {"model": os.environ["ARENA_MODEL"], "tools": [tool], field: history}
body |= {"responses": {"store": False}, "messages": {"max_tokens": 100}}.get(api, {})


def run(arguments):
    command = (json.loads(arguments) if isinstance(arguments, str) else arguments)["command"]
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True).stdout


while True:
    reply = json.load(urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + path, json.dumps(body).encode()))
    if api == "chat":
        history.append(reply["choices"][0]["message"])
        calls = history[-1].get("tool_calls", [])
        history += [
            {"role": "tool", "tool_call_id": c["id"], "content": run(c["function"]["arguments"])} for c in calls
        ]
    elif api == "responses":
        history += reply["output"]
        calls = [item for item in reply["output"] if item["type"] == "function_call"]
        history += [
            {"type": "function_call_output", "call_id": c["call_id"], "output": run(c["arguments"])} for c in calls
        ]
    else:
        calls = [block for block in reply["content"] if block["type"] == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": c["id"], "content": run(c["input"])} for c in calls]
        history += [{"role": "assistant", "content": reply["content"]}, {"role": "user", "content": results}]
    if not calls:
        break
