"""Fine-tunes an offline selector's encoder: python -m benchmarks.selector.train english|multilingual

It needs PyTorch. Each step puts some questions to one ledger, and teaches the encoder to score the right fact
highest, or every fact low if none is right. Only a change of low rank (LoRA) is learnt, so the package stays small.
Training goes on from the adapter that is there. Delete it to start afresh.
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.selector.labelled import Labelled, bundled_examples, intents, labelled, reads
from orsim.offline.encoder import EPSILON, HEADS, LAYERS, Encoder
from orsim.offline.index import passages
from orsim.offline.leave_one_out import examples
from orsim.offline.models import ENGLISH, MULTILINGUAL, TOKENIZER, WEIGHTS, Model, fetch

RANK = 16
RATE = 1e-3
GRID = 1024  # Factors are rounded to one part in so many, so that they compress.
SCALE = 20  # Of cosines, to make logits.
FACTS, QUESTIONS, FISHING = 24, 56, 3  # In a step.


class Learner:
    """The same encoder, with gradients. Texts are packed into rows, and a token attends only to its own text."""

    def __init__(self, model: Model) -> None:
        base = Encoder(fetch(model) / TOKENIZER, fetch(model) / WEIGHTS)
        self._tokens = base.tokens
        self._weights = {name: torch.tensor(array) for name, array in base.weights.items()}
        self.factors, learnt = {}, dict(np.load(model.adapter)) if model.adapter.exists() else {}
        for name, matrix in self._weights.items():
            if name.startswith("encoder") and matrix.ndim == 2:
                outputs, inputs = matrix.shape
                fresh = {"up": torch.zeros(outputs, RANK), "down": torch.randn(RANK, inputs) / inputs**0.5}
                for part, factor in fresh.items():
                    start = torch.as_tensor(learnt.get(f"{name}.{part}", factor))
                    self.factors[f"{name}.{part}"] = start.float().requires_grad_()

    def save(self, path: Path) -> None:
        rounded = {name: (factor.detach() * GRID).round() / GRID for name, factor in self.factors.items()}
        np.savez_compressed(path, **{name: factor.half().numpy() for name, factor in rounded.items()})

    def __call__(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        """A row for each token, and the number of its text."""
        ids, places, owners = self._packed(texts).unbind(-1)
        tables = (self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type"))
        states = self._normalise("embeddings", next(tables)[ids] + next(tables)[places] + next(tables)[0])
        bias = torch.where(owners[:, :, None] == owners[:, None], 0, -1e4)[:, None]
        for name in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
            query, key, value = (
                self._linear(f"{name}.attention.self.{step}", states).unflatten(2, (HEADS, -1)).transpose(1, 2)
                for step in ("query", "key", "value")
            )
            mixed = ((query @ key.mT / query.shape[-1] ** 0.5 + bias).softmax(-1) @ value).transpose(1, 2).flatten(2)
            states = self._add(f"{name}.attention.output", states, mixed)
            wide = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
            states = self._add(f"{name}.output", states, wide)
        return states[owners >= 0], owners[owners >= 0]

    def _packed(self, texts: list[str]) -> Tensor:
        longest_first = sorted(enumerate(map(self._tokens, texts)), key=lambda one: -len(one[1]))
        width, rows = max(48, len(longest_first[0][1])), []
        for owner, ids in longest_first:
            if (row := next((row for row in rows if len(row) + len(ids) <= width), None)) is None:
                rows.append(row := [])
            row += [(token, place, owner) for place, token in enumerate(ids)]
        return torch.tensor([row + [(0, 0, -1)] * (width - len(row)) for row in rows])

    def _add(self, name: str, states: Tensor, inputs: Tensor) -> Tensor:
        return self._normalise(name, states + self._linear(f"{name}.dense", inputs))

    def _linear(self, name: str, states: Tensor) -> Tensor:
        up, down = (self.factors[f"{name}.weight.{factor}"] for factor in ("up", "down"))
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.linear(states, weight, bias) + states @ down.T @ up.T

    def _normalise(self, name: str, states: Tensor) -> Tensor:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, scale.shape, scale, shift, EPSILON)


def loss(learner: Learner, facts: list[tuple[str, ...]], questions: list[str], right: Tensor, bar: Tensor) -> Tensor:
    """`right` says, for each question, which facts answer it. `bar` is the score of giving no fact."""
    texts = [text for some in facts for text in some]
    fact_of = torch.tensor([number for number, some in enumerate(facts) for _ in some])
    states, owners = learner(texts + questions)
    vectors = functional.normalize(_pooled(states, owners, "mean"))
    tokens, asks = functional.normalize(states), owners >= len(texts)
    asked = vectors[len(texts) :]
    by_vector = _pooled(vectors[: len(texts)] @ asked.T, fact_of, "amax").T
    by_token = _pooled(tokens[~asks] @ tokens[asks].T, fact_of[owners[~asks]], "amax").T
    scores = (by_vector + _pooled(by_token, owners[asks] - len(texts), "mean")) / 2
    wanted = functional.normalize(torch.column_stack([right, ~right.any(1)]).float(), p=1)
    choice = functional.cross_entropy(SCALE * torch.column_stack([scores, bar.expand(len(asked))]), wanted)
    # Questions on one fact should also lie close to each other, since a ledger may hold some of them as examples.
    kin = (right.float() @ right.float().T).fill_diagonal_(0).clamp(max=1)
    near = (SCALE * asked @ asked.T - 1e4 * torch.eye(len(asked))).log_softmax(1)
    return choice - (functional.normalize(kin, p=1) * near).sum(1).mean() / 2


def _pooled(rows: Tensor, owners: Tensor, how: str) -> Tensor:
    empty = rows.new_zeros(int(owners.max()) + 1, rows.shape[1])
    return empty.scatter_reduce(0, owners[:, None].expand_as(rows), rows, how, include_self=False)


def ledgers(model: Model) -> dict[float, list[Labelled]]:
    """By their share of the steps."""
    english, bundled = [*labelled("training/english"), *labelled("training/played")], [*bundled_examples(False)]
    for one in english:
        one.questions |= examples(one.ledger)
    if model is ENGLISH:
        return {0.45: english, 0.55: bundled}
    return {0.4: [*labelled("training/chinese")], 0.3: [*labelled("training/cross")], 0.2: english, 0.1: bundled}


def train(model: Model, steps: int) -> None:
    torch.manual_seed(0)
    dice, learner, bar = Random(0), Learner(model), torch.tensor(0.4, requires_grad=True)
    kinds, fishing = ledgers(model), intents(model)["fishing"]
    optimiser = torch.optim.Adam([*learner.factors.values(), bar], RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 10, 1 - step / steps))
    for step in range(1, steps + 1):
        [some] = dice.choices([*kinds.values()], [*kinds])
        [one] = dice.choices(some, [len(one.questions) for one in some])
        facts = dice.sample(one.facts, min(FACTS, len(one.facts)))
        ids = {fact.id for fact in facts}
        asked = [text for text, wanted in one.questions.items() if wanted <= ids and reads(model, text)]
        asked = dice.sample(asked, min(QUESTIONS, len(asked))) + dice.sample(fishing, FISHING)
        right = torch.tensor([[fact.id in one.questions.get(text, ()) for fact in facts] for text in asked])
        optimiser.zero_grad()
        loss(learner, [passages(fact) for fact in facts], asked, right, bar).backward()
        optimiser.step()
        schedule.step()
        if step % 50 == 0 or step == steps:
            learner.save(model.adapter)
            print(f"Saved after step {step} of {steps}", flush=True)


if __name__ == "__main__":
    models = {model.name: model for model in (ENGLISH, MULTILINGUAL)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", choices=models)
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()
    train(models[options.model], options.steps)
