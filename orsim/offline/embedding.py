"""Texts as vectors."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from hashlib import sha256
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from orsim.offline.encoder import Array, Encoder, unit
from orsim.offline.models import TOKENIZER, WEIGHTS, Model, fetch

BATCH = 12  # Texts. Fewer leave the processor waiting for weights, and more need more padding.
_blas = cache(ThreadpoolController)


class Embedding(NamedTuple):
    vector: Array
    tokens: Array  # A vector for each.


def one_thread() -> AbstractContextManager[object]:
    """The other cores belong to the agents' solvers."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


def embed(model: Model, texts: Sequence[str]) -> dict[str, Embedding]:
    by_length = sorted(dict.fromkeys(texts), key=len)
    with one_thread():
        states = [rows for at in range(0, len(by_length), BATCH) for rows in encoder(model)(by_length[at : at + BATCH])]
    return {text: Embedding(unit(rows.sum(axis=0)), unit(rows)) for text, rows in zip(by_length, states, strict=True)}


def embed_cached(model: Model, texts: Sequence[str], with_tokens: bool = False) -> Array:
    """A row for each text and then, if asked, for each of their tokens. They are kept on disk for later runs."""
    path = fetch(model) / f"{sha256(repr((_adapter_digest(model), texts, with_tokens)).encode()).hexdigest()}.npy"
    try:
        rows = np.load(path)
    except (OSError, ValueError, EOFError):
        found = embed(model, texts)
        tokens = [found[text].tokens for text in texts if with_tokens]
        rows = np.vstack([*(found[text].vector for text in texts), *tokens]).astype(np.float16)
        with suppress(OSError):  # A cache that is shared may be read-only.
            np.save(draft := path.with_stem(f"draft-{uuid4()}"), rows)
            draft.replace(path)
    return np.asarray(rows, np.float32)


@cache
def encoder(model: Model) -> Encoder:
    return Encoder(fetch(model) / TOKENIZER, fetch(model) / WEIGHTS, model.adapter)


@cache
def _adapter_digest(model: Model) -> str:
    return sha256(model.adapter.read_bytes()).hexdigest()
