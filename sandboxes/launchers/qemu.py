"""A fresh virtual machine for each session. It has no network card: SSH runs over a virtio serial port."""

import os
import platform
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import Any, Literal

from msgspec import structs

from sandboxes import sshd
from sandboxes.cached_folders import CachedFolder, essentials, in_thread, packed
from sandboxes.launchers import _vm_image
from sandboxes.launchers._common import Options, decoded, require, tried
from sandboxes.launchers.local import Local
from sandboxes.machine import this_machine
from sandboxes.remote import START_SECONDS, RemoteProcess, on_host, start_remote
from sandboxes.spec import SPARE_MIB, Report, Resources, SandboxLost, SetupError, Spec

QEMU = "qemu-system-x86_64"
KERNEL_MIB = 192  # For the kernel and the supervisor, besides what it takes to track the sandbox's own memory.
KVM_SECONDS = 15
MACHINE = (
    *("-machine", "q35,sata=off,smbus=off", "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"),
    *("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"),
    *("-chardev", "file,id=console,path=/dev/stderr,append=on", "-serial", "chardev:console"),
    *("-chardev", "stdio,id=line,signal=off", "-device", "virtio-serial", "-device", "virtserialport,chardev=line"),
)
ACCELERATORS = {"kvm": ("-accel", "kvm", "-cpu", "host"), "tcg": ("-accel", "tcg,tb-size=128", "-cpu", "max")}


class QemuOptions(Options, frozen=True):
    accelerator: Literal["auto", "kvm", "tcg"] = "auto"
    image: str | None = None  # A folder with an image that was built on another machine.


class Qemu:
    _image: Path
    _essentials: tuple[CachedFolder, CachedFolder]
    _accelerator: str

    def __init__(self, options: QemuOptions) -> None:
        self.jail = Local()
        self.machines = [this_machine()]
        self._options = options

    async def prepare(self, label: str, resources: Resources, report: Report) -> dict[str, str]:
        await self.jail.prepare(label, resources, report)
        self._essentials = await essentials(report)
        self._image = await self._find_image(report)
        boot, wanted = partial(self._boot, Spec(label, resources), {}), self._options.accelerator
        if wanted == "auto" and os.access("/dev/kvm", os.R_OK | os.W_OK):
            self._accelerator = "kvm"
            with suppress(SetupError):  # Within another virtual machine, the device may be there and not work.
                return await tried(partial(boot, seconds=KVM_SECONDS)) | {"machine": "kvm"}
        if wanted == "auto":
            report("KVM does not work here, so the virtual machines are emulated, and solvers will be far slower.")
        self._accelerator = "kvm" if wanted == "kvm" else "tcg"
        return await tried(boot) | {"machine": self._accelerator}

    def launch(self, spec: Spec, runtime: Mapping[str, bytes]) -> AbstractAsyncContextManager[RemoteProcess]:
        return self._boot(spec, runtime, sshd.ARGV)

    async def _find_image(self, report: Report) -> Path:
        if self._options.image is None:
            return await in_thread(_vm_image.image, report)
        image = Path(self._options.image).expanduser()
        if missing := [part for part in _vm_image.PARTS if not (image / part).is_file()]:
            raise SetupError(f"{image} is no virtual machine's image: it has no {missing[0]}")
        return image

    @asynccontextmanager
    async def _boot(
        self, spec: Spec, runtime: Mapping[str, bytes], argv: Sequence[str], seconds: float = START_SECONDS
    ) -> AsyncIterator[RemoteProcess]:
        mounts = await packed(spec.mounts)
        folders = list(dict.fromkeys(cached.folder for cached in (*self._essentials, *mounts.values())))
        if len(folders) >= len(ascii_lowercase):
            raise SandboxLost(f"a virtual machine cannot have {len(mounts)} mounts")

        def inside(cached: CachedFolder) -> Path:
            return Path(f"/mnt/vd{ascii_lowercase[folders.index(cached.folder) + 1]}", cached.member)

        toolbox, kit = map(inside, self._essentials)
        disks = [self._image / "root.ext4", *[await in_thread(_vm_image.disk, folder) for folder in folders]]
        there = structs.replace(spec, mounts={path: inside(cached) for path, cached in mounts.items()})
        command = self._command(spec, disks, on_host(toolbox, kit))
        async with start_remote(
            command, (toolbox, None, there, dict(runtime), argv), "the virtual machine", seconds, machine=this_machine()
        ) as supervisor:
            yield supervisor

    def _command(self, spec: Spec, disks: Sequence[Path], supervisor: Sequence[str]) -> list[str]:
        cpus = spec.resources.cpus or len(os.sched_getaffinity(0))
        memory = (spec.resources.memory_mib + SPARE_MIB) * 33 // 32 + KERNEL_MIB
        command = [QEMU, "-name", f"arena-{spec.label}", *MACHINE, *ACCELERATORS[self._accelerator]]
        command += ["-smp", str(cpus), "-m", str(memory)]
        command += ["-kernel", str(self._image / "kernel"), "-initrd", str(self._image / "initramfs")]
        command += ["-append", " ".join(["console=ttyS0 loglevel=1 panic=-1 no_timer_check --", *supervisor])]
        for disk in disks:
            command += ["-drive", f"if=virtio,format=raw,readonly=on,file={str(disk).replace(',', ',,')}"]
        return command


def launcher(options: Mapping[str, Any]) -> Qemu:
    if platform.machine() != "x86_64":
        raise SetupError("the qemu sandbox needs an x86-64 machine")
    require(QEMU, "On Debian: sudo apt-get install qemu-system-x86")
    return Qemu(decoded(options, QemuOptions, "qemu", 'accelerator = "auto"'))
