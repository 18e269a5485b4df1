"""Sentence embeddings from two models, which are fetched into the cache on first use."""

import logging
from contextlib import suppress
from functools import cache, lru_cache, partial
from hashlib import file_digest, sha256
from pathlib import Path
from uuid import uuid4

import numpy as np
from msgspec import Struct
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from orsim.model import ClientFault
from orsim.offline.encoders import Array, Bert, MPNet, widen
from sandboxes.cache import built

FILES = TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"
SHIPPED = Path(__file__).with_name("demo.npz")  # What the demo would otherwise download 1.1 GB and work minutes for.


class Model(Struct, frozen=True):
    repository: str
    revision: str
    digests: tuple[str, str]  # Of each of FILES.
    megabytes: int
    encoder: type[Bert]
    share: float  # Of the likeness of two texts. A model whose cosines lie closer together needs more.


MODELS = (
    Model(
        "sentence-transformers/all-mpnet-base-v2",
        "e8c3b32edf5434bc2275fc9bab85f82640a19130",
        (
            "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
            "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
        ),
        megabytes=438,
        encoder=MPNet,
        share=0.3,
    ),
    Model(
        "mixedbread-ai/mxbai-embed-large-v1",
        "b33106f585b9ce46904ad7443a3b52b7a63e231c",
        (
            "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            "36bfa45da00eb762ef9feebe4cff315ec779efadd08da11846bef5ba5b59b8f8",
        ),
        megabytes=670,
        encoder=Bert,
        share=0.7,
    ),
)

_blas = cache(ThreadpoolController)


@lru_cache(maxsize=4096)
def embed(text: str) -> Array:
    """The models' vectors end to end, so that the product of two is the weighted mean of the models' cosines."""
    if key(text) in _shipped():
        return _shipped()[key(text)].astype(np.float32)
    with _blas().limit(limits=1):  # The other cores belong to the agents' solvers.
        return np.concatenate([model.share**0.5 * encoder(model)(text) for model in MODELS])


def embed_for_good(text: str) -> Array:
    """The same, kept on disk, for texts that every run needs again."""
    if key(text) in _shipped():
        return embed(text)
    path = _folder(MODELS[0]) / f"{key(text)}.npy"
    try:
        kept: Array = np.load(path)
        return kept
    except (OSError, ValueError, EOFError):
        vector = embed(text)
    with suppress(OSError):  # A cache that is shared may be read-only.
        np.save(draft := path.with_stem(f"draft-{uuid4()}"), vector)
        draft.replace(path)
    return vector


def key(text: str) -> str:
    return sha256(repr([text, *((model.revision, model.share) for model in MODELS)]).encode()).hexdigest()


@cache
def _shipped() -> dict[str, Array]:
    with np.load(SHIPPED) as archive:
        return dict(archive)


@cache
def encoder(model: Model) -> Bert:
    return model.encoder(_folder(model) / TOKENIZER, _folder(model) / WEIGHTS)


def fetch() -> list[Path]:
    """The models' folders. It blocks while any process downloads one."""
    return [_folder(model) for model in MODELS]


def _folder(model: Model) -> Path:
    return built(f"selector-{model.revision[:12]}", partial(_download, model))


def _download(model: Model, folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    repository = model.repository
    logging.getLogger(__name__).warning("Fetching %s for the offline client (%d MB, once)", repository, model.megabytes)
    for name, digest in zip(FILES, model.digests, strict=True):
        try:
            with disable_progress_bars():
                hf_hub_download(repository, name, revision=model.revision, local_dir=folder, token=False)
        except Exception as error:  # The hub's client raises many kinds, and none of them is the agent's doing.
            raise ClientFault(f"the offline selector's model, {repository}, could not be fetched: {error}") from error
        with (folder / name).open("rb") as file:
            if file_digest(file, "sha256").hexdigest() != digest:
                raise ClientFault(f"{folder / name}: the offline selector's model does not have the expected SHA-256")
    widen(folder / WEIGHTS)
