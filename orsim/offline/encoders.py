"""The XLM-RoBERTa and MPNet sentence encoders, in NumPy: a page of arithmetic in place of a deep-learning framework."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[np.float32]

HEAD_WIDTH = 64
MAX_TOKENS = 128
LAYERS = 12
FIRST_POSITION = 2  # The two before it are kept for padding.
EPSILON = 1e-5


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


class Roberta:
    attention = ("self.query", "self.key", "self.value", "output.dense", "output")  # What the file calls each step.

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        settings = Tokenizer.from_file(tokenizer)
        settings.padding = None
        self._tokenizer = settings.compile()
        self._weights = _map_safetensors(weights)

    def __call__(self, texts: Sequence[str]) -> Array:
        """A unit vector for each text. They run end to end in one pass, and a token attends only to its own text."""
        tokens = [self._tokens(text) for text in texts]
        places = np.concatenate([np.arange(len(ids)) for ids in tokens])
        owners = np.cumsum(places == 0) - 1
        positions = self._weights["embeddings.position_embeddings.weight"][places + FIRST_POSITION]
        states = self._normalise("embeddings", self._words(list(chain(*tokens))) + positions)
        bias = np.where(owners[:, None] == owners, self._bias(places), -np.inf).astype(np.float32)
        for layer in range(LAYERS):
            states = self._layer(f"encoder.layer.{layer}", states, bias)
        return unit(np.add.reduceat(states, np.flatnonzero(places == 0)))

    def word(self, word: str) -> Array:
        """A unit vector from the input table alone. It costs next to nothing, and lies near those of synonyms."""
        ids = self._tokens(word)
        return unit(self._weights["embeddings.word_embeddings.weight"][ids[1:-1] or ids].sum(axis=0))

    def _tokens(self, text: str) -> list[int]:
        *ids, end = self._tokenizer.encode(text).ids
        return [*ids[: MAX_TOKENS - 1], end]

    def _words(self, ids: list[int]) -> Array:
        segment: Array = self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._weights["embeddings.word_embeddings.weight"][ids] + segment

    def _bias(self, places: NDArray[np.int64]) -> Array | float:
        return 0

    def _layer(self, name: str, states: Array, bias: Array) -> Array:
        states = self._attend(f"{name}.attention", states, bias)
        wide = self._linear(f"{name}.intermediate.dense", states)
        gelu = 0.5 * wide * (1 + np.tanh(0.7978846 * (wide + 0.044715 * wide * wide * wide)))
        return self._normalise(f"{name}.output", states + self._linear(f"{name}.output.dense", gelu))

    def _attend(self, name: str, states: Array, bias: Array) -> Array:
        *inputs, output, norm = (f"{name}.{step}".rstrip(".") for step in self.attention)
        query, key, value = (
            self._linear(step, states).reshape(len(states), -1, HEAD_WIDTH).swapaxes(0, 1) for step in inputs
        )
        logits = query @ key.swapaxes(1, 2) / HEAD_WIDTH**0.5 + bias
        attention = np.exp(logits - logits.max(axis=-1, keepdims=True))
        mixed = attention / attention.sum(axis=-1, keepdims=True) @ value
        return self._normalise(norm, states + self._linear(output, mixed.swapaxes(0, 1).reshape(states.shape)))

    def _linear(self, name: str, states: Array) -> Array:
        return (self._weights[f"{name}.weight"] @ states.T).T + self._weights[f"{name}.bias"]

    def _normalise(self, name: str, states: Array) -> Array:
        spread = np.sqrt(states.var(-1, keepdims=True) + EPSILON)
        scaled: Array = (states - states.mean(-1, keepdims=True)) / spread
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


class MPNet(Roberta):
    """It has no segments, and its attention is biased by the distance between tokens."""

    attention = ("attn.q", "attn.k", "attn.v", "attn.o", "")

    def _words(self, ids: list[int]) -> Array:
        return self._weights["embeddings.word_embeddings.weight"][ids]

    def _bias(self, places: NDArray[np.int64]) -> Array:
        buckets = _bucket(places[None, :] - places[:, None])
        return self._weights["encoder.relative_attention_bias.weight"][buckets].transpose(2, 0, 1)


def _bucket(offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sixteen buckets each way: one for each distance below 8, and then two for each doubling."""
    buckets: NDArray[np.int64] = np.digitize(abs(offsets), [*range(1, 9), 12, 16, 23, 32, 46, 64, 91])
    return buckets + 16 * (offsets > 0)


def _map_safetensors(path: Path) -> dict[str, Array]:
    """Mapped rather than read, so that start-up is instant and processes share one copy."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        name: data[start:][slice(*tensor["data_offsets"])].view(np.float32).reshape(tensor["shape"])
        for name, tensor in json.loads(data[8:start].tobytes()).items()
        if tensor.get("dtype") == "F32"
    }
