"""Tells a command that may compute, and so must wait for cores, from one that only looks, asks or writes a file.

To be wrong costs little either way: a cheap command waits its turn, or a dear one is queued once it is seen.
"""

import re
from collections.abc import Sequence

from replays.events import CommandStarted
from replays.shell import MAX_LINE, Call, calls

_CHEAP = """
    ask commit_period : [ [[ apply_patch awk basename break cat cd chmod cmp column comm continue cp cut date df diff
    dirname du echo exit export false file find fold free grep head id jobs jq kill ln ls md5sum mkdir mktemp mv nl
    nproc od paste patch pgrep pkill printenv printf ps pwd read readlink realpath return rev rg rm rmdir sed seq set
    sha256sum shift sleep sort stat tac tail tee test touch tr true type uname uniq unset uptime wait wc which whoami
"""
CHEAP = frozenset(_CHEAP.split())
_WORDS_ALONE = re.compile(r"(\w+)[\w ./*=,:-]*")
_FUNCTION = re.compile(r"\b(\w{1,64}) ?\(\) ?\{")
_HERE_DOCUMENT = re.compile(r"<<-? ?['\"]?(\w+)\b(.*)\n(?s:.*?)^\t*\1$", re.MULTILINE)
_OPEN_ENDED_LOOP = re.compile(
    r"(^|[;&|({]|\bdo|\bthen) *(while(?! +(IFS=\S* +)?read\b)\b|until\b|for ?\()", re.MULTILINE
)


def computes(command: str) -> bool:
    if (plain := _WORDS_ALONE.fullmatch(command)) and plain[1] != "find" and command.split()[0] in CHEAP:
        return False  # With no need to load the parser.
    if len(command) > MAX_LINE:
        return True
    found, functions = list(calls(command)), set(_FUNCTION.findall(command))
    if not all(_cheap(call) or call.program in functions for call in found):
        return True
    polls = any(call.program == "sleep" for call in found)
    return not polls and bool(_OPEN_ENDED_LOOP.search(_HERE_DOCUMENT.sub(r"\2", command)))


def reply_computes(steps: Sequence[CommandStarted], known_cli: bool) -> bool:
    """A maker's CLI computes only in its shell. Any other program may do so with whatever a model says."""
    if not known_cli and (not steps or any(step.tool != "bash" for step in steps)):
        return True
    return any(computes(step.command) for step in steps if step.tool == "bash")


def _cheap(call: Call) -> bool:
    if call.program == "find" and (
        started := [at for at, word in enumerate(call.arguments) if word.startswith("-exec")]
    ):
        return all(CHEAP.issuperset(call.arguments[at + 1 : at + 2]) for at in started)
    return call.program in CHEAP
