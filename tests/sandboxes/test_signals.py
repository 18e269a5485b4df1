"""Who killed a process: the sandbox's own commands, or something outside."""

import os
import signal
from pathlib import Path

import pytest
import trio

from sandboxes.sandbox import open_sandbox
from sandboxes.spec import SandboxLost, SandboxWrecked, Spec
from tests.support import descendants

SUICIDE = "python -c 'import os; os.kill(os.getpid(), {})'"


async def test_what_commands_do_to_themselves_is_their_own_doing(local):
    codes = {
        "exit 137": 137,
        "kill -9 $$": 137,
        "kill 0": 143,
        SUICIDE.format(9): 137,
        SUICIDE.format(15) + " | tee log": 0,
        "python -c 'exit(137)' | cat": 0,
        "timeout -s KILL 0.1 sleep 60": 137,
        "python -c 'import signal; signal.raise_signal(9)'": 137,
        "true | false": 1,
        "kill -9 $PPID": None,
    }
    async with open_sandbox(local, Spec("test")) as sandbox:
        assert {line: (await sandbox.run(line, 300)).exit_code for line in codes} == codes


@pytest.mark.parametrize("line", ["kill -9 -1", "kill $(grep -l sshd /proc/[0-9]*/comm | cut -d/ -f3); sleep 60"])
async def test_a_command_that_kills_the_server_has_wrecked_the_sandbox(local, line):
    with pytest.raises(SandboxWrecked):
        async with open_sandbox(local, Spec("test")) as sandbox:
            await sandbox.run(line, 300)


@pytest.mark.parametrize(
    ("line", "victim", "number"),
    [
        ("sleep 600", "sleep", signal.SIGKILL),
        ("sleep 600", "sleep", signal.SIGTERM),
        ("sleep 600 | tee log", "sleep", signal.SIGKILL),
        ("sleep 600; echo done", "sleep", signal.SIGKILL),
        ("sleep 600", "bash", signal.SIGKILL),
        ("sleep 600", "arena-guest", signal.SIGKILL),
        ("sleep 600", "sshd", signal.SIGKILL),
        ("sleep 600", "sshd", signal.SIGTERM),
    ],
)
async def test_a_kill_from_the_host_loses_the_sandbox(local, nursery, line, victim, number):
    async def kill():
        names = {}
        while "sleep" not in names.values():
            await trio.sleep(0.05)
            paths = {pid: Path(f"/proc/{pid}/comm") for pid in descendants(os.getpid())}
            names = {pid: path.read_text().strip() for pid, path in paths.items() if path.exists()}
        os.kill([pid for pid, name in names.items() if name.startswith(victim)][-1], number)

    with pytest.raises(SandboxLost, match="killed from outside"):
        async with open_sandbox(local, Spec("test")) as sandbox:
            await sandbox.run(SUICIDE.format(9), 300)  # An earlier kill of its own is no evidence.
            nursery.start_soon(kill)
            await sandbox.run(line, 300)
