import json
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from sandboxes import sshd
from sandboxes.inside.lean import from_json, read, to_json, write
from sandboxes.toolbox import toolbox
from tests.sandboxes.test_contract import output, sandbox_of

PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(PLAIN, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(VALUES)
def test_its_json_is_the_standard_one(value):
    assert json.loads(to_json(value)) == from_json(json.dumps(value, ensure_ascii=False).encode()) == value


def test_files_are_replaced_and_read_whole(tmp_path):
    for content in b"long" * 50_000, b"short", b"":
        write(path := str(tmp_path / "file"), content)
        assert read(path) == content
    assert read(str(tmp_path)) == read(str(tmp_path / "absent")) == b""


def test_it_runs_from_bytecode_and_imports_nothing_heavy(tmp_path):
    (tmp_path / "inside").mkdir()
    for name, content in sshd.Server().runtime().items():
        (tmp_path / "inside" / name).write_bytes(content)
    assert not list(tmp_path.glob("inside/*.py"))
    program = "import sys, inside.guest; print(*sys.modules)"
    loaded = subprocess.check_output([toolbox(print) / "bin" / "python", "-ESc", program], cwd=tmp_path, text=True)
    assert {"re", "enum", "collections", "typing"}.isdisjoint(loaded.split())


async def test_a_command_starts_with_no_signal_blocked(launcher):
    async with sandbox_of(launcher) as sandbox:
        assert await output(sandbox, "exec grep SigBlk /proc/self/status") == "SigBlk:\t0000000000000000"
