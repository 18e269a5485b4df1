"""What a virtual machine boots from: Debian's cloud kernel, a small initramfs, and read-only disks."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from sandboxes.building import call
from sandboxes.cache import built, digest
from sandboxes.launchers import _debian
from sandboxes.spec import MIB, Report, SetupError

INIT = Path(__file__).with_name("_vm_init.sh")
KERNEL = "linux-image-cloud-amd64"
PARTS = ("kernel", "initramfs", "root.ext4")
BLOCK = 4096


def image(report: Report) -> Path:
    """A folder with the PARTS. It blocks."""
    root = _debian.root(["busybox-static"], report)

    def build(folder: Path) -> None:
        report(f"Building the virtual machine's image, once, in {folder}")
        _format(root, folder / "root.ext4")
        with TemporaryDirectory(dir=folder) as unpacked, TemporaryDirectory(dir=folder) as early:
            try:
                _debian.unpack([KERNEL], Path(unpacked))
            except SetupError as error:
                remedy = "The kernel is Debian's: elsewhere, copy an image built there and name it as `image`."
                raise SetupError(f"{error}\n{remedy}") from None
            shutil.copyfile(next(Path(unpacked).glob("boot/vmlinuz-*")), folder / "kernel")
            (folder / "initramfs").write_bytes(_initramfs(Path(early), root / "bin" / "busybox", Path(unpacked)))

    return built(f"vm-{digest(root.name, KERNEL, INIT.read_bytes())}", build)


def disk(source: Path) -> Path:
    """A folder of the cache as a disk. It blocks."""

    def build(folder: Path) -> None:
        folder.chmod(0o700)
        _format(source, folder / "disk.ext4")

    return built(f"disk-{source.name}", build) / "disk.ext4"


def _initramfs(folder: Path, busybox: Path, kernel: Path) -> bytes:
    shutil.copy(busybox, folder)
    shutil.copyfile(INIT, folder / "init")
    (folder / "init").chmod(0o755)
    release = next(kernel.glob("usr/lib/modules/*"))
    (modules := folder / "lib" / "modules" / release.name).mkdir(parents=True)
    for module in release / "modules.builtin", *release.rglob("virtio*.ko*"):
        shutil.copy(module, modules)
    call(busybox, "depmod", "-b", folder, release.name)
    names = b"\n".join(bytes(path.relative_to(folder)) for path in sorted(folder.rglob("*")))
    return call(busybox, "cpio", "-o", "-H", "newc", cwd=folder, input=names)


def _format(source: Path, file: Path) -> None:
    sizes = [path.lstat().st_size for path in source.rglob("*")]
    blocks = (sum(sizes) * 11 // 10 + 16 * MIB) // BLOCK + 2 * len(sizes)  # The file is sparse, so room is free.
    mkfs = shutil.which("mkfs.ext4", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin")
    if not mkfs:
        raise SetupError("mkfs.ext4 is not installed. On Debian: sudo apt-get install e2fsprogs")
    layout = ("-b", str(BLOCK), "-N", str(len(sizes) + 64), "-m", "0", "-O", "^has_journal")
    call(mkfs, "-q", *layout, "-d", source, file, str(blocks))
