"""A script is a function from an `Asked` to a `Say` (or just its text), a `Refuse`, a `Cut` or a `Raw`."""

import json
from dataclasses import dataclass, field

MODELS_ITEMS = ("function_call", "custom_tool_call", "reasoning")
RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
SHELLS = {"bash": "command", "Bash": "command", "exec_command": "cmd"}


@dataclass
class Call:
    name: str
    arguments: dict | str = field(default_factory=dict)  # A string is sent as it is.
    custom: bool = False  # The Responses API's kind of call that takes free text.

    @property
    def json(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()
    reasoning: str = ""
    cut_short: bool = False  # By the limit on output tokens.
    finish: str = ""  # How the reply ends, in its API's word, where that is not the usual one.
    metered: bool = True
    cached: int = 0  # Input tokens said to be read from the cache.


@dataclass
class Refuse:
    status: int
    message: str = "refused by the script"
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A response, byte for byte."""

    status: int
    body: str


@dataclass
class Cut:
    """Half of a reply. Then the connection drops, or with `cleanly` the body just ends."""

    say: Say
    cleanly: bool = False


def text_of(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


@dataclass
class Asked:
    api: str  # chat, responses or messages.
    body: dict
    headers: dict
    size: int
    number: int  # Counts the server's requests from 1.
    path: str = ""

    @property
    def messages(self):
        messages = self.body.get("messages") or self.body["input"]
        return [{"role": "user", "content": messages}] if isinstance(messages, str) else messages

    @property
    def system(self):
        inline = [text_of(one.get("content")) for one in self.messages if one.get("role") in ("system", "developer")]
        return "\n".join([text_of(self.body.get("system") or self.body.get("instructions")), *inline]).strip()

    @property
    def user(self):
        """The text of the last user message."""
        return [text_of(one["content"]) for one in self.messages if one.get("role") == "user"][-1]

    @property
    def turn(self):
        """How many replies the conversation holds."""
        ours = [m.get("role") == "assistant" or m.get("type") in MODELS_ITEMS for m in self.messages]
        return sum(now and not before for before, now in zip([False, *ours], ours, strict=False))

    @property
    def outputs(self):
        """The text of every tool result so far."""
        blocks = [block for one in self.messages if isinstance(one.get("content"), list) for block in one["content"]]
        return [
            text_of(one.get("output") or one.get("content"))
            for one in self.messages + blocks
            if one.get("role") == "tool" or one.get("type") in RESULTS
        ]

    @property
    def tools(self):
        """For its newest models Codex lists them within the conversation, under namespaces."""
        holders = [self.body, *self.messages[:1]]
        tools = [
            inner for holder in holders for tool in holder.get("tools") or () for inner in tool.get("tools", [tool])
        ]
        return [tool.get("function", tool).get("name") for tool in tools]

    def run(self, *commands):
        """A reply that runs commands with whichever shell tool the agent offers."""
        if "exec" in self.tools:  # Codex's JavaScript.
            sources = (f"text((await tools.exec_command({json.dumps({'cmd': line})})).output)" for line in commands)
            return Say(calls=tuple(Call("exec", source, custom=True) for source in sources))
        name = next(name for name in SHELLS if name in self.tools)
        return Say(calls=tuple(Call(name, {SHELLS[name]: command}) for command in commands))

    def finish(self):
        return Say(calls=(Call("submit"),)) if "submit" in self.tools else Say("Done.")


def steps(*script):
    """One step a turn, then the end. A step is a command, a reply, or a script of its own."""

    def reply(asked):
        if asked.turn >= len(script) or not asked.tools:
            return asked.finish()
        step = script[asked.turn]
        return asked.run(step) if isinstance(step, str) else step(asked) if callable(step) else step

    return reply
