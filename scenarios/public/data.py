"""A public task's data beyond its cases. The secret and the open lie side by side, so each is picked by name."""

import re
from functools import cache
from hashlib import file_digest
from pathlib import Path

from scenarios.files import Files
from scenarios.task import Skipped, TaskError, TaskType
from verifiers.verifier import digest_of

SHARED = "sharedbike_shared"
COMMON = ("station_catalog.csv", "inventory_anchor.csv", "operator_events.csv")
SECRET = tuple(f"_sharedbike_reference_{table}.csv" for table in ("stations", "routes", "penalties"))
DOWNLOAD = "it needs the bike data, the Hugging Face dataset OR-License/OR-License"


def for_judge(files: Files) -> dict[str, bytes]:
    """What the task's code looks for outside its own folder, by the path at which it looks. This holds the future."""
    staged = {f"public/input/{path}": data for path, data in files.under("public/input").items()}
    if _has_bikes(files.origin):
        tables = Files.read(files.origin.parent / SHARED / "reference", *SECRET).contents
        staged |= {f"private/program/{name}": data for name, data in tables.items()}
    return staged


def for_agent(folder: Path, type: TaskType) -> dict[str, Path] | Skipped:
    """What the agent may read, by its path in the sandbox."""
    if not _has_bikes(folder):
        open_input = folder / "public/rolling_input"
        return {f"/data_readonly/{folder.name}": open_input} if open_input.is_dir() else {}
    shared, first = folder.parent / SHARED, folder.name.endswith("_sharedbike_e2e")
    mode = "static" if type == "static" else "rolling" if first else "online"
    shown = {name: shared / "common" / name for name in COMMON}
    shown["task_policy.yaml"] = folder / "public/input/task_policy.yaml"
    for path in *shown.values(), *(shared / "reference" / name for name in SECRET):
        if not path.is_file():
            return Skipped(folder.name, f"{path} is missing; the bike tasks need {SHARED}/ beside them")
    if not _is_parquet(events := shared / f"observations/{mode}.parquet"):
        return Skipped(folder.name, f"{DOWNLOAD}: {events} is not there yet")
    shown["raw_events.parquet"] = events
    if type != "static":
        shown |= {path.name: path for path in folder.glob("public/**/visibility_manifest.json")}
    return {f"/data_readonly/{'sharedbike_e2e' if first else folder.name}/{name}": path for name, path in shown.items()}


def digest_mounts(mounts: dict[str, Path]) -> str:
    try:
        found = {
            f"{inside}/{path.relative_to(root)}": _digest(path, path.stat().st_mtime_ns, path.stat().st_size)
            for inside, root in mounts.items()
            for path in (root, *root.rglob("*"))
            if path.is_file()
        }
    except OSError as error:
        raise TaskError(f"{error.filename}: {error.strerror}") from None
    return digest_of(found, {})


@cache
def _digest(path: Path, *version: int) -> str:
    """Cached, since six tasks share one large file."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _has_bikes(folder: Path) -> bool:
    return bool(re.fullmatch(r"\d+_sharedbike_(\w+_)?e2e", folder.name))


def _is_parquet(path: Path) -> bool:
    """A checkout without the download may hold a small pointer file in its place."""
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PAR1"
    except OSError:
        return False
