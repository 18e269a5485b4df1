"""All that the built-in agent's model is told, beyond the session's instructions."""

from arena.models.apis.shapes import Tool, ToolCall, parsed
from arena.models.history import clip
from replays.events import CommandFinished

MAX_SHOWN = 30_000  # Characters of one command's output.

SYSTEM = (
    "You work alone at a Linux machine, through the tool `bash`. Nobody reads your messages, and one that calls no "
    "tool ends your work. When you have delivered, call `submit`."
)
TOOLS = (
    Tool(
        "bash",
        "Run a bash script in a new shell in /workspace, and get its output. Standard input is closed. Files and "
        "background jobs last between calls; variables and the current folder do not.",
        {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
    ),
    Tool("submit", "End your work, and hand in what you have delivered.", {"type": "object", "properties": {}}),
)
CUT_SHORT = "Your reply was empty or cut short. Go on in smaller steps, or call `submit` if you are done."
NOT_SUBMITTED = "Not submitted yet. Deal with what else you are told here, and then submit again."
STOPPED = {
    "time": "[stopped: it ran past the time limit for one command]",
    "output": "[stopped: it printed too much]",
    "memory": "[a process was killed: the machine ran out of memory]",
}


def misuse(call: ToolCall) -> str | None:
    if call.name not in ("bash", "submit"):
        return f"Error: there is no tool {call.name[:100]!r}. The tools are `bash` and `submit`."
    if call.name == "bash" and not isinstance((parsed(call.arguments) or {}).get("command"), str):
        return 'Error: nothing was run. The arguments of `bash` must be whole JSON, such as {"command": "ls"}.'
    return None


def observed(finished: CommandFinished) -> str:
    return shown(finished, clip(finished.output.text(), MAX_SHOWN))


def shown(finished: CommandFinished, output: str) -> str:
    lines = [output.removesuffix("\n") or "[no output]"]
    if finished.size > MAX_SHOWN:
        lines.append(f"[{finished.size:,} bytes in all]")
    if finished.stopped:
        lines.append(STOPPED[finished.stopped])
    if finished.exit_code != 0:
        lines.append(f"[exit code {'unknown' if finished.exit_code is None else finished.exit_code}]")
    return "\n".join(lines)
