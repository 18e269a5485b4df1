"""Sentence embeddings from all-mpnet-base-v2, which is fetched into the cache on first use."""

import logging
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import file_digest, sha256
from pathlib import Path
from uuid import uuid4

import numpy as np
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from orsim.model import ClientFault
from orsim.offline.mpnet import Array, Encoder
from sandboxes.cache import built

REPOSITORY = "sentence-transformers/all-mpnet-base-v2"
REVISION = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
DIGESTS = {
    "tokenizer.json": "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
    "model.safetensors": "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
}

_blas = cache(ThreadpoolController)


@lru_cache(maxsize=4096)
def embed(text: str) -> Array:
    with _blas().limit(limits=1):  # The other cores belong to the agents' solvers.
        return _encoder()(text)


def embed_for_good(text: str) -> Array:
    """The same, kept on disk, for texts that every run needs again."""
    path = fetch() / f"{sha256(text.encode()).hexdigest()}.npy"
    try:
        kept: Array = np.load(path)
        return kept
    except (OSError, ValueError, EOFError):
        vector = embed(text)
    with suppress(OSError):  # A cache that is shared may be read-only.
        np.save(draft := path.with_stem(f"draft-{uuid4()}"), vector)
        draft.replace(path)
    return vector


@cache
def _encoder() -> Encoder:
    return Encoder(*(fetch() / name for name in DIGESTS))


def fetch() -> Path:
    """The model's folder. It blocks while any process downloads it."""
    return built(f"selector-{REVISION[:12]}", _download)


def _download(folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger(__name__).warning("Fetching the offline client's language model (438 MB, once)")
    for name, digest in DIGESTS.items():
        try:
            with disable_progress_bars():
                hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder, token=False)
        except Exception as error:  # The hub's client raises many kinds, and none of them is the agent's doing.
            raise ClientFault(f"the offline selector's model, {REPOSITORY}, could not be fetched: {error}") from error
        with (folder / name).open("rb") as file:
            if file_digest(file, "sha256").hexdigest() != digest:
                raise ClientFault(f"{folder / name}: the offline selector's model does not have the expected SHA-256")
