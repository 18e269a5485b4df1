"""The prompt at which a person plays a session."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from arena.errors import UsageError
from arena.outside.host import OutsideSession, Step
from arena.outside.portal import Portal
from replays.terminal import safe

HELP = """\
Each line runs in a new shell in the sandbox, with no input. Files, background jobs and a plain `cd` last.
The clock stops while you think, unless a background job is computing.
  ask "QUESTION"   ask the client
  edit FILE        open a file of the sandbox in your own $EDITOR
  submit           hand in your work, and see the verdict
  exit             leave for now (or Ctrl-D); /workspace and /output are kept
  help             show this again"""
HOME = "/workspace"
PLAIN_CD = re.compile(r"cd(\s+[^;&|]+)?")
HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*['"\\]?([A-Za-z_]\w*)""")


class Prompt:
    def __init__(self, portal: Portal, session: OutsideSession, report: Callable[[str], None]) -> None:
        self._portal, self._session, self._report = portal, session, report
        self._at_terminal = sys.stdin.isatty()
        if isinstance(sys.stdin, io.TextIOWrapper):
            encoding = None if self._at_terminal else "utf-8-sig"
            sys.stdin.reconfigure(encoding=encoding, errors="surrogateescape", newline=None)
        self._folder = HOME
        self._last = Step("")

    def hold(self) -> None:
        """Until the session ends, or the person leaves. The end of a pipe submits."""
        self._last = self._portal.call(lambda _: self._session.observe())
        print(safe(self._last.output), flush=True)
        if self._at_terminal and not self._last.done:
            with suppress(ImportError):
                import readline  # noqa: F401  (With it, `input` has line editing and history.)
            print(f"\n{HELP}\n")
        while not self._last.done:
            try:
                line = self._read().strip()
            except EOFError:
                return print() if self._at_terminal else self._show(None)
            if line in ("exit", "quit"):
                break
            try:
                self._obey(line)
            except UsageError as error:
                self._report(f"arena: {error}")
        return None

    def _read(self) -> str:
        """One line, or all the lines of a here-document."""
        while True:
            try:
                lines = [input(f"{safe(self._folder)}$ " if self._at_terminal else "")]
                if marker := HERE_DOCUMENT.search(lines[0]):
                    with suppress(EOFError):
                        while lines[-1].strip() != marker[1]:
                            lines.append(input("> " if self._at_terminal else ""))
                return "\n".join(lines)
            except KeyboardInterrupt:  # As in a shell, it drops the line.
                if not self._at_terminal:
                    raise
                print()

    def _obey(self, line: str) -> None:
        if line == "submit":
            self._show(None)
        elif line == "help":
            print(HELP)
        elif line.partition(" ")[0] == "edit":
            self._edit(line.removeprefix("edit").strip().strip("\"'"))
        elif PLAIN_CD.fullmatch(line):
            if (folder := self._quietly(f"{line if line != 'cd' else f'cd {HOME}'} && pwd")) is not None:
                self._folder = folder.decode(errors="replace").splitlines()[-1]
        elif line:
            self._show(line)

    def _act(self, command: str | None) -> None:
        if command and self._folder != HOME:
            command = f"cd {shlex.quote(self._folder)}; {command}"
        self._last = self._portal.call(lambda _: self._session.act(command))

    def _show(self, command: str | None) -> None:
        self._act(command)
        if text := self._last.output.removeprefix("[no output]").lstrip("\n"):
            print(safe(text), flush=True)

    def _quietly(self, command: str) -> bytes | None:
        """All that the command printed, or None if it failed. Only a failure and notices are shown."""
        self._act(command)
        seen = self._session.seen
        if not seen.command or seen.command.exit_code != 0:
            print(safe(seen.output))
            return None
        for notice in seen.notices:
            print(safe(notice))
        if len(output := seen.command.output.read()) < seen.command.size:
            raise UsageError("this file is too large to edit here")
        return output

    def _edit(self, path: str) -> None:
        """The file goes both ways by commands, so the log shows what was read and written."""
        if not path:
            raise UsageError("usage: edit FILE")
        name = shlex.quote(path)
        if (before := self._quietly(f"if [ -e {name} ]; then cat -- {name}; fi")) is None:
            return
        (copy := Path(mkdtemp(), PurePosixPath(path).name or "file")).write_bytes(before)
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        try:
            if status := subprocess.call(f"{editor} {shlex.quote(str(copy))}", shell=True):
                raise UsageError(f"{editor} exited with status {status}, and $EDITOR can name another")
            text = shlex.quote((after := copy.read_bytes()).decode(errors="surrogateescape"))
            if after != before and self._quietly(f"printf %s {text} > {name}") is None:
                raise UsageError(f"{path} was not written")
        except (UsageError, OSError) as error:
            raise UsageError(f"{error}. Your copy is {copy}") from None
        shutil.rmtree(copy.parent)
