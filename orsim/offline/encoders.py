"""The BERT and MPNet sentence encoders, in NumPy: a page of arithmetic in place of a deep-learning framework."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[np.float32]

HEAD_WIDTH = 64
MAX_TOKENS = 128


class Bert:
    layers = 24
    first_position = 0
    epsilon = 1e-12
    attention = ("self.query", "self.key", "self.value", "output.dense", "output")  # What the file calls each step.

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        settings = Tokenizer.from_file(tokenizer)
        settings.padding = None
        self._tokenizer = settings.compile()
        self._weights = _map_safetensors(weights)

    def __call__(self, text: str) -> Array:
        """A unit vector. Each text runs alone, so that its vector does not depend on what it was batched with."""
        *ids, end = self._tokenizer.encode(text).ids
        ids = [*ids[: MAX_TOKENS - 1], end]
        places = np.arange(len(ids))
        positions = self._weights["embeddings.position_embeddings.weight"][places + self.first_position]
        states, bias = self._normalise("embeddings", self._words(ids) + positions), self._bias(places)
        for layer in range(self.layers):
            states = self._layer(f"encoder.layer.{layer}", states, bias)
        mean: Array = states.mean(axis=0)
        return mean / np.linalg.norm(mean)

    def _words(self, ids: list[int]) -> Array:
        segment: Array = self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._weights["embeddings.word_embeddings.weight"][ids] + segment

    def _bias(self, places: NDArray[np.int64]) -> Array | float:
        return 0

    def _layer(self, name: str, states: Array, bias: Array | float) -> Array:
        states = self._attend(f"{name}.attention", states, bias)
        wide = self._linear(f"{name}.intermediate.dense", states)
        gelu = 0.5 * wide * (1 + np.tanh(0.7978846 * (wide + 0.044715 * wide * wide * wide)))
        return self._normalise(f"{name}.output", states + self._linear(f"{name}.output.dense", gelu))

    def _attend(self, name: str, states: Array, bias: Array | float) -> Array:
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
        spread = np.sqrt(states.var(-1, keepdims=True) + self.epsilon)
        scaled: Array = (states - states.mean(-1, keepdims=True)) / spread
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


class MPNet(Bert):
    """It has no segments, and its attention is biased by the distance between tokens."""

    layers = 12
    first_position = 2  # The two before it are kept for padding.
    epsilon = 1e-5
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


def widen(path: Path) -> None:
    """Rewrites a file of half-precision weights in single precision, since BLAS cannot multiply the former."""
    tensors, data = _open_safetensors(path)
    if any(tensor["dtype"] != "F16" for tensor in tensors.values()):
        return
    for tensor in tensors.values():
        tensor.update(dtype="F32", data_offsets=[2 * offset for offset in tensor["data_offsets"]])
    header = json.dumps(tensors).encode()
    header += b" " * (-len(header) % 8)
    with (draft := path.with_stem("draft")).open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for piece in np.array_split(data.view(np.float16), 100):
            piece.astype(np.float32).tofile(file)
    draft.replace(path)


def _map_safetensors(path: Path) -> dict[str, Array]:
    tensors, data = _open_safetensors(path)
    return {
        name: data[slice(*tensor["data_offsets"])].view(np.float32).reshape(tensor["shape"])
        for name, tensor in tensors.items()
        if tensor["dtype"] == "F32"
    }


def _open_safetensors(path: Path) -> tuple[dict[str, Any], NDArray[np.uint8]]:
    """Mapped rather than read, so that start-up is instant and processes share one copy."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = json.loads(data[8:start].tobytes())
    tensors.pop("__metadata__", None)
    return tensors, data[start:]
