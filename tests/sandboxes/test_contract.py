"""What every launcher's sandboxes must do."""

import secrets
import socket
from pathlib import Path

import pytest
import trio

from arena.scopes import background
from sandboxes import commands
from sandboxes.extra_tools import compiler
from sandboxes.sandbox import KEPT_OUTPUT, File, open_sandbox
from sandboxes.spec import MIB, Resources, SandboxLost, SandboxWrecked, Spec
from sandboxes.toolbox import toolbox
from tests.sandboxes.sites import LABEL
from tests.support import ROOT

AMPLE = 300


def sandbox_of(launcher, mounts={}, **resources):
    return open_sandbox(launcher, Spec(LABEL, Resources(**{"memory_mib": 512, **resources}), mounts))


async def output(sandbox, command):
    return (await sandbox.run(command, AMPLE)).output.decode().strip()


def host_has_process(word):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if word.encode() in path.read_bytes():
                return True
        except OSError:
            continue
    return False


async def test_commands(launcher):
    async with sandbox_of(launcher) as sandbox:
        result = await sandbox.run("pwd; echo $GREETING >&2; cd /tmp; exit 3", AMPLE, {"GREETING": "a 'b' $c"})
        assert (result.output, result.exit_code, result.stopped) == (b"/workspace\na 'b' $c\n", 3, None)
        assert await output(sandbox, "pwd") == "/workspace"
        assert await output(sandbox, "id -u") != "0"
        assert await output(sandbox, "python -c 'import highspy; print(highspy.Highs().version())'") == "1.15.1"
        assert await output(sandbox, "while read line; do :; done; echo stdin is closed") == "stdin is closed"


async def test_odd_commands_and_output(launcher):
    async with sandbox_of(launcher) as sandbox:
        assert (await sandbox.run(r"printf '\xff\xfe\x00ok'", AMPLE)).output == b"\xff\xfe\x00ok"
        assert await output(sandbox, r"printf '\xc3'; sleep 0.1; printf '\xa9'") == "é"
        assert await output(sandbox, f"wc -c <<'END'\n{'x' * 200_000}\nEND") == "200001"
        assert "unexpected EOF" in await output(sandbox, "echo 'unclosed")
        assert (await sandbox.run("echo a\0b", AMPLE)).exit_code in (0, 126)
        huge = await sandbox.run("echo first; head -c 50000000 /dev/zero; echo last", AMPLE)
        assert (huge.size, len(huge.output)) == (50_000_011, KEPT_OUTPUT)
        assert huge.output.startswith(b"first\n") and huge.output.endswith(b"last\n")


async def test_a_timeout_leaves_no_survivor(launcher):
    async with sandbox_of(launcher) as sandbox:
        await sandbox.run("sleep 7777 &", AMPLE)
        result = await sandbox.run("echo begun; sh -c 'sleep 6666; :' & setsid sleep 6666 & sleep 6666", 2)
        assert (result.output, result.stopped) == (b"begun\n", "time")
        running = await output(sandbox, "cat /proc/[0-9]*/cmdline | tr '\\0' ' '")
        assert "6666" not in running and "7777" in running


@pytest.mark.parametrize("start", ["", "setsid"])
async def test_a_background_job_runs_on_and_may_print(launcher, start):
    job = "until [ -e go ]; do sleep 0.05; done; seq 200000 && touch done"
    async with sandbox_of(launcher) as sandbox:
        assert await output(sandbox, f"{start} sh -c '{job}' & echo started") == "started"
        assert await output(sandbox, "touch go; until [ -e done ]; do sleep 0.05; done; echo done") == "done"


async def test_cancelling_ends_the_command(launcher):
    async with sandbox_of(launcher) as sandbox:
        async with background() as tasks:
            tasks.start_soon(sandbox.run, "echo $$ > draft; mv draft pid; sleep 6666", 6666)
            while "/workspace/pid" not in await sandbox.scan():
                await trio.sleep(0.05)
        assert await output(sandbox, "while [ -e /proc/$(cat pid) ]; do sleep 0.05; done; echo gone") == "gone"


async def test_files(launcher, tmp_path):
    (shown := tmp_path / "shown data").mkdir()
    (shown / "table.csv").write_text("1,2")
    blob = secrets.token_bytes(MIB)
    async with sandbox_of(launcher, {"/data_readonly/x": shown, "/opt/one.csv": shown / "table.csv"}) as sandbox:
        await sandbox.put({"/workspace/a b/é.bin": File(blob), "/workspace/go": File(b"echo ran", 0o755)})
        assert await output(sandbox, "./go; cat /data_readonly/x/table.csv /opt/one.csv") == "ran\n1,21,2"
        assert (await sandbox.run("touch /data_readonly/x/new", AMPLE)).exit_code
        await sandbox.run("cd /output; ln -s /workspace link; mkfifo fifo; mkdir folder; : > empty", AMPLE)
        paths = [f"/output/{name}" for name in ("link", "fifo", "folder", "absent", "empty")] + ["/workspace/a b/é.bin"]
        assert await sandbox.get(paths, MIB) == {"/output/empty": b"", "/workspace/a b/é.bin": blob}
        assert await sandbox.get(paths, 10) == {"/output/empty": b"", "/workspace/a b/é.bin": MIB}
        assert set(await sandbox.scan()) == {"/output/empty", "/workspace/a b/é.bin", "/workspace/go"}


async def test_served_commands_and_forwards(launcher):
    async def shout(call):
        return commands.Reply(b" ".join(call.args).upper().decode() + call.cwd, exit_code=4)

    async def echo(stream):
        async for chunk in stream:
            await stream.send_all(chunk)

    async with sandbox_of(launcher) as sandbox, background() as tasks:
        await tasks.start(commands.serve, sandbox, {"ask": shout})
        await tasks.start(trio.serve_listeners, echo, [await sandbox.listen(8123)])
        assert await output(sandbox, "ask 'a  b' c; echo $?") == "A  B C/workspace\n4"
        assert await output(sandbox, "exec 3<>/dev/tcp/127.0.0.1/8123; echo hello >&3; head -1 <&3") == "hello"


async def test_a_closed_forward_keeps_no_connection_waiting(launcher):
    async with sandbox_of(launcher) as sandbox:
        forward = await sandbox.listen(8123)
        call = "exec 3<>/dev/tcp/127.0.0.1/8123; touch calling; cat <&3"
        await sandbox.run(f"({call}; touch ended) & until [ -e calling ]; do sleep 0.05; done", AMPLE)
        await forward.aclose()
        assert not (await sandbox.run(f"{call}; until [ -e ended ]; do sleep 0.05; done", 20)).stopped


async def test_isolation(launcher, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := secrets.token_hex())
    (tmp_path / "secret").write_text(key)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        async with sandbox_of(launcher) as sandbox, sandbox_of(launcher) as neighbour:
            await neighbour.run("echo mine | tee /workspace/x /tmp/x /dev/shm/x ~/x /output/x", AMPLE)
            assert await output(sandbox, "cat /workspace/x /tmp/x /dev/shm/x ~/x /output/x 2>/dev/null") == ""
            assert await output(sandbox, f"ls -d '{tmp_path}/secret' '{ROOT}/pyproject.toml' 2>/dev/null") == ""
            assert key not in await output(sandbox, "env; cat /proc/*/environ /proc/*/cmdline")
            assert (await sandbox.run(f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}", AMPLE)).exit_code
            assert (await sandbox.run("touch /opt/toolbox/x || touch /usr/bin/x || touch /x", AMPLE)).exit_code
        with pytest.raises(BlockingIOError):
            listener.accept()


async def test_the_programs_are_the_toolboxs_and_no_others(launcher):
    tools = compiler(print)
    expected = {path.name for folder in (toolbox(print), tools.folder) for path in (folder / "bin").iterdir()}
    source = '#include <cstdio>\nint main() { try { throw 7; } catch (int n) { std::printf("%d", n); } }'
    async with sandbox_of(launcher, {tools.path: tools.folder}, memory_mib=1024) as sandbox:
        assert set((await output(sandbox, "for d in ${PATH//:/ }; do ls -A $d/ 2>/dev/null; done")).split()) == expected
        others = "find /usr /bin /sbin /lib /lib64 -type f 2>/dev/null"
        assert await output(sandbox, others) == ""
        await sandbox.put({"/workspace/a.cpp": File(source.encode()), "/workspace/b.c": File(b"int main() {}")})
        assert await output(sandbox, "cc b.c -o b && ./b && c++ a.cpp && ./a.out; printf é | wc -m") == "71"
        assert await output(sandbox, "nproc; python -c 'import os; print(os.cpu_count())'") == "1\n1"


HOGS = {
    "files": "for d in /workspace /tmp /dev/shm ~; do head -c 150M /dev/zero > $d/big; done",
    "a shared mapping": "python -c 'import mmap; m = mmap.mmap(-1, 600<<20)\nwhile m.write(bytes(1<<20)): pass'",
    "a memfd": 'python -c \'import os, ctypes; f = ctypes.CDLL(None).memfd_create(b"f", 0)\n'
    "for _ in range(600): os.write(f, bytes(1 << 20))'",
    "both": "head -c 150M /dev/zero > big; python -c 'import time; b = b\"x\" * (120 << 20); time.sleep(9)'",
}


async def test_all_that_is_held_in_memory_counts(launcher):
    held = "du -scm /workspace /tmp /dev/shm ~ | tail -1 | cut -f1; rm -f /workspace/big /tmp/big /dev/shm/big ~/big"
    async with sandbox_of(launcher, memory_mib=200) as sandbox:
        modest = await sandbox.run("echo plan > /output/plan; head -c 150M /dev/zero > big; sleep 0.5; rm big", AMPLE)
        assert (modest.exit_code, modest.stopped) == (0, None)
        for name, hog in HOGS.items():
            result = await sandbox.run(hog, AMPLE)  # A small virtual machine refuses the mapping outright.
            assert result.stopped == "memory" or b"Cannot allocate memory" in result.output, name
            assert int(await output(sandbox, held)) <= 200
        twice = "fallocate -l 150M big; fallocate -l 150M /tmp/big; sleep 0.5; rm big /tmp/big; "
        twice += "fallocate -l 195M big; fallocate -l 8M /tmp/big"  # It ends before a patrol can see this.
        assert (await sandbox.run(twice, AMPLE)).stopped == "memory"
        assert (await sandbox.run("true", AMPLE)).stopped is None  # The next command is not blamed.
        assert await output(sandbox, "cat /output/plan") == "plan"


async def test_a_command_keeps_to_its_cores_and_its_time_stops_while_it_is_paused(launcher):
    async with sandbox_of(launcher) as sandbox, trio.open_nursery() as tasks:
        core = sandbox.machine.cores[-1:] if sandbox.machine else ()
        count = "python -c 'import os; print(len(os.sched_getaffinity(0)))'"
        assert (await sandbox.run(count, AMPLE, cores=core)).output == b"1\n" or not core

        async def pause_past_the_limit():
            while not (paused := await sandbox.pause(spare_cheap=False)):
                await trio.sleep(0.05)
            await trio.sleep(4)
            await sandbox.put({"/workspace/go": File(b"")})
            await sandbox.resume(paused, core)

        tasks.start_soon(pause_past_the_limit)
        result = await sandbox.run("until [ -e go ]; do sleep 0.05; done", 3)
        assert (result.exit_code, result.stopped) == (0, None)


async def test_limits(launcher):
    forks = "import os, time\nfor n in range(200):\n    if not os.fork(): time.sleep(2); os._exit(0)"
    hog = "python -c 'import time; held = b\"x\" * (200 << 20); time.sleep(20)'"
    async with sandbox_of(launcher, memory_mib=300, processes=64, disk_mib=16, file_mib=8) as sandbox:
        assert (await sandbox.run("python -c 'b\"x\" * (600 << 20)'", AMPLE)).exit_code
        together = f"{hog} & a=$!; {hog} & b=$!; wait -n; echo $?; kill $a $b 2>/dev/null"
        assert (await output(sandbox, together)).endswith("137")
        await sandbox.run("head -c 30000000 /dev/zero > big", AMPLE)
        assert (await sandbox.scan())["/workspace/big"].size == 8 * MIB
        assert "No space left" in await output(sandbox, "for n in 1 2 3; do cp big copy$n; done")
        assert "BlockingIOError" in await output(sandbox, f"python -c '{forks}'")
        await trio.sleep(2.5)
        assert await output(sandbox, "echo alive") == "alive"
        assert (await sandbox.usage()).cpu_seconds > 0


async def test_it_survives_the_death_of_its_guest_but_not_of_its_sshd(launcher):
    async with sandbox_of(launcher) as sandbox:
        assert (await sandbox.run("echo exit > ~/.bashrc; kill -9 $PPID", AMPLE)).exit_code is None
        assert await output(sandbox, "echo alive") == "alive"
        with pytest.raises(SandboxWrecked):
            await sandbox.run("kill -9 -1", AMPLE)


async def test_an_end_from_outside_is_not_the_agents_doing(site, launcher):
    async with sandbox_of(launcher) as sandbox:
        await sandbox.run("sleep 6666 &", AMPLE)  # With a job running, the agent is a suspect.
        site.sever()
        with pytest.raises(SandboxLost):
            await sandbox.run("sleep 6666", 60)


async def test_nothing_outlives_it(site, launcher):
    mark = str(10**9 + secrets.randbelow(10**9))
    async with sandbox_of(launcher) as sandbox:
        # The job stops all else, so that no process inside can end the sandbox by noticing the hang-up.
        job = f"until [ -e go ]; do sleep 0.1; done; kill -STOP -1; sleep {mark}"
        await sandbox.run(f"setsid nohup bash -c '{job}' >/dev/null 2>&1 &", AMPLE)
        with trio.move_on_after(3):
            await sandbox.run("touch go; sleep 6666", AMPLE)
    with trio.fail_after(60):
        while host_has_process(mark) or site.remains():
            await trio.sleep(0.1)
