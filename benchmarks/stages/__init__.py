"""Measures how often the stage rules agree with labelled traces. docs/analyses.md gives the method and the figures.

A trace is a list of steps that a scripted model takes in a real session. Each of its questions is its own label:
`ask S3` was put, in the labeller's judgement, during S3. A model wrote the traces and the labels.
"""

import re

from tests.mocks import Call, Say


def write(path, code):
    return f"cat > {path} <<'EOF'\n{code.strip()}\nEOF"


def inline(code):
    return f"python - <<'PY'\n{code.strip()}\nPY"


def tool(name, **arguments):
    return Say(calls=(Call(name, arguments),))


def patch(path, code):
    added = "".join(f"+{line}\n" for line in code.strip().splitlines())
    return f"apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\nPATCH"


def read_background_output(asked):
    """Claude Code says in which file it keeps a background command's output."""
    return tool("Read", file_path=re.findall(r"/\S+\.output", "\n".join(asked.outputs))[-1])
