"""Root file systems made of the distribution's packages, which are unpacked and never installed. It needs no root."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from sandboxes.building import call
from sandboxes.cache import built, digest
from sandboxes.spec import Report, SetupError

BASE = (
    *("bash", "coreutils", "dash", "diffutils", "findutils", "grep", "gzip", "libc-bin", "libstdc++6", "mawk"),
    *("procps", "sed", "tar", "util-linux"),
)
LINKS = {"usr/bin/awk": "mawk", "usr/bin/which": "which.debianutils"}  # As the packages' own scripts would make.
APT = """\
Dir::State "{0}"; Dir::State::status "{0}/status"; Dir::Cache "{0}"; Debug::NoLocking "true";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


def root(packages: Sequence[str], report: Report) -> Path:
    """A small system with these further packages. It blocks."""

    def build(folder: Path) -> None:
        report(f"Building a root file system, once, in {folder}")
        unpack([*BASE, *packages], folder)
        for name, target in LINKS.items():
            (folder / name).unlink(missing_ok=True)
            (folder / name).symlink_to(target)
        for point in "dev", "mnt", "proc", "sys", "tmp":
            (folder / point).mkdir(exist_ok=True)
        call("chmod", "-R", "a+rX,ug-s", folder)

    return built(f"root-{digest(BASE, LINKS, sorted(packages))}", build)


def unpack(packages: Sequence[str], folder: Path) -> None:
    """Fetch these, and all that they depend on, from wherever this machine's apt gets its own."""
    if not shutil.which("apt-get"):
        raise SetupError("building an image needs apt-get. Name a ready one as `image` under [launcher]")
    for name in "bin", "sbin", "lib", "lib64":
        (folder / "usr" / name).mkdir(parents=True)
        (folder / name).symlink_to(f"usr/{name}")
    with TemporaryDirectory(dir=folder) as scratch:
        state = Path(scratch)
        for name in "lists", "archives":
            (state / name / "partial").mkdir(parents=True)
        (state / "status").touch()
        (state / "apt.conf").write_text(APT.format(state))
        apt = ("apt-get", "-qq", "--yes", "-c", str(state / "apt.conf"))
        call(*apt, "update")
        call(*apt, "--download-only", "--no-install-recommends", "install", "--", *packages)
        for package in sorted(state.glob("archives/*.deb")):
            files = call("dpkg-deb", "--fsys-tarfile", package)
            call("tar", "-x", "--keep-directory-symlink", "--no-same-owner", "-C", folder, input=files)
