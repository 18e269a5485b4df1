"""Sentence embeddings from all-MiniLM-L6-v2, which is fetched on first use and runs on the CPU."""

import os
from functools import cache, lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from filelock import FileLock
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer

from orsim.model import ClientFault

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIGESTS = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
}

Vector = NDArray[np.float64]


@lru_cache(maxsize=20_000)
def embed(text: str) -> Vector:
    """A unit vector. Each text runs alone, so that its vector does not depend on what it was batched with."""
    tokenizer, network = _load()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean: Vector = network.run(None, inputs)[0][0].mean(axis=0, dtype=np.float64)
    return mean / np.linalg.norm(mean)


@cache
def _load() -> tuple[CompiledTokenizer, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reports to its maker unless this is set before it loads.
    import onnxruntime  # type: ignore[import-untyped]

    tokenizer = Tokenizer.from_file(str(_fetch("tokenizer.json")))
    tokenizer.padding = None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The other cores belong to the agents' solvers.
    network = onnxruntime.InferenceSession(_fetch("onnx/model.onnx"), options, ["CPUExecutionProvider"])
    return tokenizer.compile(), network


def _fetch(name: str) -> Path:
    folder = Path(os.environ.get("ARENA_CACHE") or platformdirs.user_cache_path("or-arena")) / "selector"
    path = folder / name
    if _intact(path, name):
        return path
    with FileLock(folder / "download.lock"):
        if not _intact(path, name):
            _download(name, folder)
    if not _intact(path, name):
        raise ClientFault(f"{path}: the offline selector's model does not have the expected SHA-256")
    return path


def _intact(path: Path, name: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest() == DIGESTS[name]


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder, force_download=True, token=False)
    except Exception as error:  # The hub's client raises many kinds, and none of them is the agent's doing.
        raise ClientFault(
            f"the offline selector's model could not be fetched ({error}). "
            f"Save {name} from huggingface.co/{REPOSITORY} as {folder / name}"
        ) from error
