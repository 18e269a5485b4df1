"""Takes a shell line apart into the programs that it starts."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest

import tree_sitter_bash
from msgspec import Struct, structs
from tree_sitter import Language, Node, Parser

# The rest of a longer line goes unread: the parser can take quadratic time, and on a pipeline quadratic memory.
MAX_LINE = 32 << 10
MAX_PIPES = 1000
WRAPPERS = {"nohup", "setsid", "timeout", "time", "nice", "env", "stdbuf", "exec", "taskset", "xargs", "uv", "run"}
_WRAPPER_OPTION = re.compile(r"-.*|[\d.,-]+[smh]?|\w+=.*|\{\}", re.DOTALL)


class Call(Struct, frozen=True):
    program: str = ""  # Without its folder, or any wrapper such as `nohup`.
    arguments: tuple[str, ...] = ()
    stdin: str = ""  # From a here-document.
    targets: tuple[str, ...] = ()  # The files to which its output goes.
    appends: bool = False
    background: bool = False


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def calls(line: str, within: Call | None = None) -> Iterator[Call]:
    """In the order of the text. A line that does not parse gives what can be made out."""
    line = "|".join(line[:MAX_LINE].split("|")[:MAX_PIPES])
    stack = [(_parser().parse(line.encode()).root_node, structs.replace(within or Call(), stdin=""))]
    while stack:
        node, context = stack.pop()
        for redirect in node.children_by_field_name("redirect"):
            context = _redirected(context, redirect)
        if node.type == "command" and (words := _unwrapped(node)):
            yield structs.replace(context, program=name_of(words[0]), arguments=tuple(words[1:]))
        children = node.children
        for child, following in reversed(list(zip_longest(children, children[1:]))):
            if child.named_child_count:
                detached = following is not None and following.type == "&"
                stack.append((child, structs.replace(context, background=True) if detached else context))


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _redirected(call: Call, redirect: Node) -> Call:
    for node in (redirect, *redirect.children):
        if node.type in ("heredoc_body", "herestring_redirect"):
            call = structs.replace(call, stdin=_word(node))
        target = node.child_by_field_name("destination") if node.type == "file_redirect" else None
        if target and target.type != "number" and not (text := _word(node)).startswith("<"):
            call = structs.replace(call, targets=(*call.targets[-3:], _word(target)), appends=text.startswith(">>"))
    return call


def _unwrapped(command: Node) -> list[str]:
    nodes = (*command.children_by_field_name("name"), *command.children_by_field_name("argument"))
    words = [_word(node) for node in nodes]
    for place, word in enumerate(words):
        if name_of(word) not in WRAPPERS and not (place and _WRAPPER_OPTION.fullmatch(word)):
            return words[place:]
    return []


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    if node.type == "string":
        return re.sub(r'\\(["$`\\])', r"\1", text[1:-1])
    return text[1:-1] if node.type == "raw_string" else text
