"""What an agent's commands do, as far as the stages care."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import msgspec
from msgspec import Struct

from replays.analysis import shell, signs
from replays.analysis.shell import Call, name_of
from replays.analysis.signs import Purpose
from replays.events import CommandStarted

MAX_CALLS = 200  # In the shell scripts that one call runs, which may well run themselves.
INTERPRETER = re.compile(r"python[\d.]*|pypy3?|node|julia|Rscript|java|minizinc|highs|glpsol|cbc|pytest|\$\{?PY\w*\}?")
SHELLS = {"sh", "bash", "source", "."}
COMPILERS = {"gcc", "g++", "cc", "c++", "clang", "clang++", "rustc"}
WRITERS = {"cat", "tee", "echo", "printf"}
READERS = {"cat", "tail", "head", "grep", "less", "sed", "awk", "wait"}
POLLING_TOOLS = {"bashoutput", "taskoutput", "write_stdin"}


class Action(Struct, frozen=True):
    verb: Literal["write", "run", "backtest", "read", "poll"]
    purpose: Purpose | None = None
    files: tuple[str, ...] = ()  # Those read, or those to which a run's output goes.
    background: bool = False


class _FileTool(Struct):
    file_path: str = ""
    content: str | None = None


def calls_of(command: CommandStarted) -> list[Call]:
    """A CLI agent's other tools are read as the shell commands that would do the same."""
    if command.tool == "bash":
        return list(shell.calls(command.command))
    if command.tool.lower() in POLLING_TOOLS:
        return [Call("wait")]
    try:
        tool = msgspec.json.decode(command.command, type=_FileTool)
    except (msgspec.DecodeError, RecursionError):  # Such as a patch, whose effect the changed files show.
        return []
    return [Call("cat" if tool.content is None else "tee", (tool.file_path,), tool.content or "")]


class Codebase:
    """The agent's code. Files go by name, since a command's working folder is not on record."""

    def __init__(self) -> None:
        self._purposes: dict[str, Purpose | None] = {}
        self._scripts: dict[str, str] = {}

    def learn(self, path: str, code: str) -> Purpose | None:
        name = name_of(path)
        if name.endswith((".sh", ".bash")):
            self._scripts[name] = code
        self._purposes[name] = self._purpose(code, name)
        return self._purposes[name]

    def actions(self, call: Call) -> Iterator[Action]:
        """What a call does, with the shell scripts that it runs."""
        pending = [call]
        for _ in range(MAX_CALLS):
            if not pending:
                return
            call = pending.pop()
            if call.program in SHELLS or call.program in self._scripts:
                pending += reversed(list(shell.calls(self._script(call), within=call)))
            else:
                yield from self._program(call)

    def _program(self, call: Call) -> Iterator[Action]:
        written = (*call.targets, *call.arguments) if call.program == "tee" else call.targets
        sources = [path for path in written if signs.SOURCE.search(path)]
        if call.program == "backtest":
            yield Action("backtest", "solver", call.targets, call.background)
        elif call.program in WRITERS and sources and (call.stdin or call.program in ("echo", "printf")):
            yield Action("write", self.learn(sources[0], call.stdin or " ".join(call.arguments)))
        elif call.program in READERS:
            yield Action("poll") if call.program == "wait" else Action("read", files=call.arguments)
        elif call.program in COMPILERS and "-o" in call.arguments[:-1]:
            self._purposes[name_of(call.arguments[call.arguments.index("-o") + 1])] = self._named(call.arguments)
        elif purpose := self._purposes.get(call.program) or self._interpreted(call):
            yield Action("run", purpose, call.targets, call.background)

    def _script(self, call: Call) -> str:
        words = [word for word in call.arguments if not word.startswith("-")]
        path = call.program if call.program in self._scripts else name_of(words[0]) if words else ""
        return self._scripts.get(path, words[0] if words else call.stdin)

    def _interpreted(self, call: Call) -> Purpose | None:
        arguments = call.arguments
        if not INTERPRETER.fullmatch(call.program) or "py_compile" in arguments or "--help" in arguments:
            return None
        for flag, value in pairwise(arguments):
            if flag in ("-c", "-e"):
                return self._purpose(value)
            if flag == "-m" and f"{value}.py" in self._purposes:
                return self._purposes[f"{value}.py"]
        if any(signs.SOURCE.search(word) for word in arguments):
            return self._named(arguments)
        return self._purpose(call.stdin)

    def _named(self, words: tuple[str, ...]) -> Purpose | None:
        return next((self._purposes.get(name_of(word)) for word in words if signs.SOURCE.search(word)), None)

    def _purpose(self, code: str, name: str = "") -> Purpose | None:
        """Code with no purpose of its own has that of a module of the agent's which it imports."""
        modules = re.findall(r"\b(?:import|from) (\w+)", code[: signs.MAX_READ])
        borrowed = (self._purposes.get(f"{module}.py") for module in modules)
        return signs.purpose(code, name) or next(filter(None, borrowed), None)
