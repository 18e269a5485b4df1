"""Sentence embeddings, from a model that is fetched into the cache on first use."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from hashlib import file_digest, sha256
from pathlib import Path
from uuid import uuid4

import numpy as np
from msgspec import Struct
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from orsim.model import ClientFault
from orsim.offline.encoders import Array, MPNet, Roberta
from orsim.words import is_chinese
from sandboxes.cache import built

FILES = TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"
BATCH = 10  # Texts. Fewer leave the processor waiting for weights, and more waste attention on each other.


class Model(Struct, frozen=True):
    name: str
    repository: str
    revision: str
    digests: tuple[str, str]  # Of each of FILES.
    megabytes: int
    encoder: type[Roberta]


ENGLISH = Model(
    "english",
    "sentence-transformers/all-mpnet-base-v2",
    "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    (
        "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
        "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    ),
    megabytes=438,
    encoder=MPNet,
)
MULTILINGUAL = Model(
    "multilingual",
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    (
        "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "b5722100700c48b74c9c199c5f39ff9493c94d1497f719e791d4bc3861d7714a",
    ),
    megabytes=1121,
    encoder=Roberta,
)

_blas = cache(ThreadpoolController)


def model_for(*texts: str) -> Model:
    return MULTILINGUAL if any(map(is_chinese, texts)) else ENGLISH


def one_thread() -> AbstractContextManager[object]:
    """The other cores belong to the agents' solvers."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


def embed(model: Model, texts: Sequence[str]) -> Array:
    with one_thread():
        return np.concatenate([encoder(model)(texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)])


def embed_cached(model: Model, texts: Sequence[str]) -> Array:
    """The same, kept on disk, for texts that every run needs again."""
    folder = fetch(model)
    paths = {text: folder / f"{sha256(text.encode()).hexdigest()}.npy" for text in texts}
    vectors = {}
    for text, path in paths.items():
        with suppress(OSError, ValueError, EOFError):
            vectors[text] = np.load(path)
    if missing := [text for text in paths if text not in vectors]:
        vectors |= zip(missing, embed(model, missing), strict=True)
    with suppress(OSError):  # A cache that is shared may be read-only.
        for text in missing:
            np.save(draft := folder / f"draft-{uuid4()}.npy", vectors[text])
            draft.replace(paths[text])
    return np.array([vectors[text] for text in texts])


@cache
def encoder(model: Model) -> Roberta:
    return model.encoder(fetch(model) / TOKENIZER, fetch(model) / WEIGHTS)


def fetch(model: Model = ENGLISH) -> Path:
    """The model's folder. It blocks while any process downloads the model."""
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
