"""What an agent's commands do, as far as the stages care."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import Literal

import msgspec
from msgspec import Struct

from replays import shell
from replays.analysis import signs
from replays.analysis.signs import Purpose, SelfCheck
from replays.blob import Blob
from replays.events import CommandStarted
from replays.shell import Call, name_of

MAX_CALLS = 300  # In one command, and again in the shell scripts that a call runs, which may well run themselves.
INTERPRETER = re.compile(r"python[\d.]*|pypy3?|node|julia|Rscript|java|minizinc|highs|glpsol|cbc|pytest|\$\{?PY\w*\}?")
SHELLS = {"sh", "bash", "source", "."}
SCRIPTS = (".sh", ".bash")
COMPILERS = {"gcc", "g++", "cc", "c++", "clang", "clang++", "rustc"}
WRITERS = {"cat", "tee", "echo", "printf"}
READERS = {"cat", "tail", "head", "grep", "less", "sed", "awk", "wait"}
POLLING_TOOLS = {"bashoutput", "taskoutput", "write_stdin"}


class Action(Struct, frozen=True):
    verb: Literal["write", "run", "backtest", "read", "poll"]
    purpose: Purpose | None = None
    files: tuple[str, ...] = ()  # Those read, or those to which a run's output goes.
    background: bool = False
    self_check: SelfCheck | None = None


class _Reading(Struct, frozen=True):
    purpose: Purpose | None = None
    self_check: SelfCheck | None = None
    imports: tuple[str, ...] = ()


class _FileTool(Struct):
    file_path: str = ""
    content: str | None = None


def calls_of(command: CommandStarted) -> Sequence[Call]:
    """A CLI agent's other tools are read as the shell commands that would do the same."""
    if command.tool == "bash":
        return _shell_calls(command.command)
    if command.tool.lower() in POLLING_TOOLS:
        return [Call("wait")]
    try:
        tool = msgspec.json.decode(command.command, type=_FileTool)
    except (msgspec.DecodeError, RecursionError):  # Such as a patch, whose effect the changed files show.
        return []
    return [Call("cat" if tool.content is None else "tee", (tool.file_path,), tool.content or "")]


@lru_cache(maxsize=64)  # Agents run the same line again and again.
def _shell_calls(line: str) -> tuple[Call, ...]:
    return tuple(islice(shell.calls(line), MAX_CALLS))


class Codebase:
    """The agent's code, read only when it is asked about. Files go by name: a command's folder is not on record."""

    def __init__(self) -> None:
        self._files: dict[str, Blob] = {}
        self._readings: dict[tuple[str, Blob], _Reading] = {}

    def learn(self, path: str, code: Blob) -> None:
        self._files[name_of(path)] = code

    def purpose(self, path: str) -> Purpose | None:
        return self._file(path).purpose

    def actions(self, call: Call) -> Iterator[Action]:
        """What a call does, with the shell scripts that it runs."""
        pending, room = [call], MAX_CALLS
        while pending:
            call = pending.pop()
            if call.program not in SHELLS and not call.program.endswith(SCRIPTS):
                yield from self._program(call)
            elif room:
                inner = list(islice(shell.calls(self._script(call), within=call), room))
                pending, room = pending + inner[::-1], room - len(inner)

    def _program(self, call: Call) -> Iterator[Action]:
        written = (*call.targets, *call.arguments) if call.program == "tee" else call.targets
        sources = [path for path in written if signs.SOURCE.search(path)]
        if call.program == "backtest":
            yield Action("backtest", "solver", call.targets, call.background)
        elif call.program in WRITERS and sources and (call.stdin or call.program in ("echo", "printf")):
            before = self._text(sources[0]) if call.appends else ""
            self.learn(sources[0], Blob.of(f"{before}\n{call.stdin or ' '.join(call.arguments)}"))
            yield Action("write", self.purpose(sources[0]))
        elif call.program in READERS:
            yield Action("poll") if call.program == "wait" else Action("read", files=call.arguments)
        elif call.program in COMPILERS and "-o" in call.arguments[:-1]:
            source = next((word for word in call.arguments if signs.SOURCE.search(word)), "")
            self.learn(call.arguments[call.arguments.index("-o") + 1], Blob.of(self._text(source)))
        elif (code := self._file(call.program)).purpose or (code := self._interpreted(call)).purpose:
            yield Action("run", code.purpose, call.targets, call.background, code.self_check)

    def _text(self, path: str) -> str:
        return code.text()[: signs.MAX_READ] if (code := self._files.get(name_of(path))) else ""

    def _script(self, call: Call) -> str:
        if call.program not in SHELLS:
            return self._text(call.program)
        # With `-c` that is the script itself, and otherwise its name, which as a command runs it.
        return next((word for word in call.arguments if not word.startswith("-")), call.stdin)

    def _interpreted(self, call: Call) -> _Reading:
        arguments = call.arguments
        if not INTERPRETER.fullmatch(call.program) or "py_compile" in arguments or "--help" in arguments:
            return _Reading()
        for flag, value in pairwise(arguments):
            if flag in ("-c", "-e"):
                return self._with_imports(Blob.of(value))
            if flag == "-m" and f"{value}.py" in self._files:
                return self._file(f"{value}.py")
        script = next((word for word in arguments if signs.SOURCE.search(word)), None)
        return self._file(script) if script else self._with_imports(Blob.of(call.stdin))

    def _file(self, path: str) -> _Reading:
        name = name_of(path)
        return self._with_imports(self._files[name], name) if name in self._files else _Reading()

    def _with_imports(self, code: Blob, name: str = "") -> _Reading:
        """What code does not show itself, it takes from the modules of the agent's that it imports."""
        own = self._read(code, name)
        parts = [own, *(self._read(self._files[module], module) for module in own.imports if module in self._files)]
        return _Reading(
            next((part.purpose for part in parts if part.purpose), None),
            next((part.self_check for part in parts if part.self_check), None),
        )

    def _read(self, code: Blob, name: str) -> _Reading:
        if (name, code) not in self._readings:
            text = code.text()[: signs.MAX_READ]
            imports = tuple(f"{module}.py" for module in re.findall(r"(?:import|from) (?:\w{1,40}\.)?(\w+)", text))
            self._readings[name, code] = _Reading(signs.purpose(text, name), signs.self_check(text), imports)
        return self._readings[name, code]
