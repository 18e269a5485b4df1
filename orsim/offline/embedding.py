"""Sentence embeddings."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from hashlib import sha256
from uuid import uuid4

import numpy as np
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from orsim.offline.encoders import Array, MPNet, Roberta
from orsim.offline.models import ENGLISH, TOKENIZER, WEIGHTS, Model, fetch

BATCH = 10  # Texts. Fewer leave the processor waiting for weights, and more waste attention on each other.
_blas = cache(ThreadpoolController)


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
    return (MPNet if model is ENGLISH else Roberta)(fetch(model) / TOKENIZER, fetch(model) / WEIGHTS)
