"""A MiniLM sentence encoder, in NumPy: a page of arithmetic in place of a deep-learning framework."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[np.float32]

LAYERS, HEADS = 12, 12
MAX_TOKENS = 96
EPSILON = 1e-12


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


class Encoder:
    def __init__(self, tokenizer: Path, weights: Path, adapter: Path | None = None) -> None:
        """`adapter` holds a change of low rank to each matrix, as its factors `NAME.up` and `NAME.down`."""
        settings = Tokenizer.from_file(tokenizer)
        settings.padding = None
        self._tokenizer = settings.compile()
        self.weights = _map_safetensors(weights)
        factors = {name: factor.astype(np.float32) for name, factor in np.load(adapter).items()} if adapter else {}
        for name in {name.rpartition(".")[0] for name in factors}:
            self.weights[name] = self.weights[name] + factors[f"{name}.up"] @ factors[f"{name}.down"]

    def __call__(self, texts: Sequence[str]) -> list[Array]:
        """For each text, a row for each token. They are padded to one length, so texts of like length go fastest."""
        tokens = [self.tokens(text) for text in texts]
        longest = max(map(len, tokens))
        ids = np.array([some + [-1] * (longest - len(some)) for some in tokens])
        states = self.weights["embeddings.word_embeddings.weight"][ids]
        states += self.weights["embeddings.position_embeddings.weight"][:longest]
        states += self.weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalise("embeddings", states)
        bias = np.where(ids < 0, -np.inf, 0).astype(np.float32)[:, None, None]
        for layer in range(LAYERS):
            states = self._layer(f"encoder.layer.{layer}", states, bias)
        return [rows[: len(some)] for rows, some in zip(states, tokens, strict=True)]

    def tokens(self, text: str) -> list[int]:
        *ids, end = self._tokenizer.encode(text).ids
        return [*ids[: MAX_TOKENS - 1], end]

    def _layer(self, name: str, states: Array, bias: Array) -> Array:
        states = self._attend(f"{name}.attention", states, bias)
        wide = self._linear(f"{name}.intermediate.dense", states)
        gelu = 0.5 * wide * (1 + np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide)))
        return self._normalise(f"{name}.output", states + self._linear(f"{name}.output.dense", gelu))

    def _attend(self, name: str, states: Array, bias: Array) -> Array:
        query, key, value = (
            self._linear(f"{name}.self.{step}", states).reshape(*states.shape[:2], HEADS, -1).swapaxes(1, 2)
            for step in ("query", "key", "value")
        )
        logits = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5 + bias
        attention = np.exp(logits - logits.max(axis=-1, keepdims=True))
        mixed = (attention / attention.sum(axis=-1, keepdims=True) @ value).swapaxes(1, 2).reshape(states.shape)
        return self._normalise(f"{name}.output", states + self._linear(f"{name}.output.dense", mixed))

    def _linear(self, name: str, states: Array) -> Array:
        columns = self.weights[f"{name}.weight"] @ states.reshape(-1, states.shape[-1]).T  # Faster than its transpose.
        return (columns.T + self.weights[f"{name}.bias"]).reshape(*states.shape[:2], -1)

    def _normalise(self, name: str, states: Array) -> Array:
        spread = np.sqrt(states.var(-1, keepdims=True) + EPSILON)
        scaled: Array = (states - states.mean(-1, keepdims=True)) / spread
        return scaled * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]


def _map_safetensors(path: Path) -> dict[str, Array]:
    """Mapped rather than read, since most of the table of words is never looked at."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        name: data[start:][slice(*tensor["data_offsets"])].view(np.float32).reshape(tensor["shape"])
        for name, tensor in json.loads(data[8:start].tobytes()).items()
        if tensor.get("dtype") == "F32"
    }
