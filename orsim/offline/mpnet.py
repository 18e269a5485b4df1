"""The MPNet sentence encoder, in NumPy: a page of arithmetic in place of a deep-learning framework."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[np.float32]

LAYERS = HEADS = 12
FIRST_POSITION = 2  # The two before it are kept for padding.


class Encoder:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        settings = Tokenizer.from_file(tokenizer)
        settings.padding = None
        self._tokenizer = settings.compile()
        self._weights = _map_safetensors(weights)

    def __call__(self, text: str) -> Array:
        """A unit vector. Each text runs alone, so that its vector does not depend on what it was batched with."""
        ids = self._tokenizer.encode(text).ids
        places = np.arange(len(ids))
        words = self._weights["embeddings.word_embeddings.weight"][ids]
        positions = self._weights["embeddings.position_embeddings.weight"][places + FIRST_POSITION]
        buckets = _bucket(places[None, :] - places[:, None])
        bias = self._weights["encoder.relative_attention_bias.weight"][buckets].transpose(2, 0, 1)
        states = self._normalise("embeddings", words + positions)
        for layer in range(LAYERS):
            states = self._layer(f"encoder.layer.{layer}", states, bias)
        mean: Array = states.mean(axis=0)
        return mean / np.linalg.norm(mean)

    def _layer(self, name: str, states: Array, bias: Array) -> Array:
        states = self._normalise(f"{name}.attention", states + self._attend(f"{name}.attention.attn", states, bias))
        wide = self._linear(f"{name}.intermediate.dense", states)
        gelu = 0.5 * wide * (1 + np.tanh(0.7978846 * (wide + 0.044715 * wide * wide * wide)))
        return self._normalise(f"{name}.output", states + self._linear(f"{name}.output.dense", gelu))

    def _attend(self, name: str, states: Array, bias: Array) -> Array:
        query, key, value = (
            self._linear(f"{name}.{part}", states).reshape(len(states), HEADS, -1).swapaxes(0, 1) for part in "qkv"
        )
        logits = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5 + bias
        attention = np.exp(logits - logits.max(axis=-1, keepdims=True))
        mixed = attention / attention.sum(axis=-1, keepdims=True) @ value
        return self._linear(f"{name}.o", mixed.swapaxes(0, 1).reshape(states.shape))

    def _linear(self, name: str, states: Array) -> Array:
        return (self._weights[f"{name}.weight"] @ states.T).T + self._weights[f"{name}.bias"]

    def _normalise(self, name: str, states: Array) -> Array:
        scaled: Array = (states - states.mean(-1, keepdims=True)) / np.sqrt(states.var(-1, keepdims=True) + 1e-5)
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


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
