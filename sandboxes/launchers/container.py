"""A Podman or Docker container for each session, and for the judge. It needs no user namespace of the arena's own."""

import math
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

import trio

from sandboxes import bubblewrap, sshd
from sandboxes.cache import built, digest
from sandboxes.cached_folders import in_thread, packed
from sandboxes.host import WITHOUT_CGROUPS
from sandboxes.launchers._common import (
    LABEL,
    Options,
    Users,
    ask,
    bare_root,
    decoded,
    new_name,
    require,
    tarred,
    tried,
)
from sandboxes.machine import this_machine
from sandboxes.remote import START_SECONDS, RemoteProcess, container_order, in_container, start_remote
from sandboxes.spec import RUNTIME, SPARE_MIB, TOOLBOX, WRITABLE, Report, Resources, SandboxLost, SetupError, Spec
from sandboxes.toolbox import toolbox

CONFINED = (
    *("--interactive", "--network=none", "--read-only", "--cap-drop=all", "--hostname=sandbox", "--workdir=/"),
    *("--security-opt=no-new-privileges", "--security-opt=label=disable", "--log-driver=none", "--no-healthcheck"),
)
OWN_FLAGS = {
    # Podman looks for its detach keys even without a terminal, and any byte may occur in an SSH stream.
    "podman": ("--read-only-tmpfs=false", "--http-proxy=false", "--image-volume=ignore", "--detach-keys="),
    "docker": (),
}
SPARE_PROCESSES = 8


class ContainerOptions(Options, frozen=True):
    engine: Literal["podman", "docker"] | None = None  # Podman, if it is installed.
    image: str | None = None  # The user's own. The toolbox is added to it.


class Container:
    _toolbox: Path
    _image: str

    def __init__(self, engine: str, options: ContainerOptions) -> None:
        self.machines = [this_machine()]
        self._engine = engine
        self._options = options
        self._users = Users()

    @property
    def jail(self) -> "Container":
        return self

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        try:
            if left := (await ask(self._engine, "ps", "--all", "--quiet", f"--filter=label={LABEL}={label}")).split():
                await self._remove(*left)
            self._toolbox = await in_thread(toolbox, report)
            self._image = self._options.image or await self._import()
            held = WITHOUT_CGROUPS | await tried(partial(self.confine, Spec(label, resources), {}, seconds=math.inf))
            return held | {"image": await ask(self._engine, "image", "inspect", "--format={{.Id}}", self._image)}
        except SandboxLost as error:
            raise SetupError(f"{self._engine} does not work: {error}") from None

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[RemoteProcess]:
        return self.confine(spec, runtime, sshd.ARGV)

    @asynccontextmanager
    async def confine(
        self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str], seconds: float = START_SECONDS
    ) -> AsyncIterator[RemoteProcess]:
        name = new_name(spec)

        async def exhausted() -> bool:
            with suppress(SandboxLost):
                return await ask(self._engine, "inspect", "--format={{.State.OOMKilled}}", name) == "true"
            return False

        with self._users.lend() as uid:
            command, order = await self._command(name, uid, spec), container_order(spec.resources, runtime, argv)
            try:
                async with start_remote(
                    command, order, "the container", seconds, exhausted, this_machine()
                ) as supervisor:
                    yield supervisor
            finally:
                with trio.CancelScope(shield=True), suppress(SandboxLost):
                    await self._remove(name)

    async def _command(self, name: str, uid: int, spec: Spec) -> list[str]:
        share, (program, *arguments) = spec.resources, in_container()
        mounts = {path: cached.path for path, cached in (await packed(spec.mounts)).items()}
        mounts |= {TOOLBOX: self._toolbox, **await in_thread(_system_files, uid, share)}
        words = [*CONFINED, *OWN_FLAGS[self._engine], f"--name={name}", f"--label={LABEL}={spec.label}"]
        words += [f"--user={uid}:{uid}", f"--pids-limit={share.processes + SPARE_PROCESSES}"]
        words += [f"--{kind}={share.memory_mib + SPARE_MIB}m" for kind in ("memory", "memory-swap")]
        words += [f"--cpus={share.cpus}"] if share.cpus else []
        owned = "U,notmpcopyup" if self._engine == "podman" else f"uid={uid}"
        words += [f"--tmpfs={path}:exec,{owned},size={bubblewrap.folder_mib(share)}m" for path in (*WRITABLE, RUNTIME)]
        words += [f"--volume={source}:{path}:ro" for path, source in mounts.items()]
        return [self._engine, "run", *words, f"--entrypoint={program}", "--", self._image, *arguments]

    async def _remove(self, *names: str) -> None:
        at_once = ["--time=0"] if self._engine == "podman" else []
        await ask(self._engine, "rm", "--force", "--volumes", *at_once, *names)

    async def _import(self) -> str:
        root = await in_thread(bare_root)
        image = f"localhost/or-arena:{root.name}"
        if not await ask(self._engine, "images", "--quiet", image):
            async with tarred(root) as stream:
                await ask(self._engine, "import", "-", image, stdin=stream, seconds=math.inf)
        return image


def _system_files(uid: int, resources: Resources) -> dict[str, Path]:
    files = {f"/etc/{name}": content for name, content in bubblewrap.etc(uid).items()}
    files |= bubblewrap.cores_online(resources)

    def build(folder: Path) -> None:
        for path, content in files.items():
            (folder / Path(path).name).write_bytes(content)
            (folder / Path(path).name).chmod(0o644)

    folder = built(f"accounts/{digest(files)}", build)
    return {path: folder / Path(path).name for path in files}


def launcher(options: Mapping[str, Any]) -> Container:
    chosen = decoded(options, ContainerOptions, "container", 'image = "my-solvers:latest"')
    engine = chosen.engine or ("docker" if shutil.which("docker") and not shutil.which("podman") else "podman")
    require(engine, "On Debian: sudo apt-get install podman")
    return Container(engine, chosen)
