"""Stores the vectors that the demo needs in the package: python -m benchmarks.selector.ship

Run it after a change to the selector, or to the suite's facts or interviews.
"""

from unittest.mock import patch

import numpy as np

from orsim.offline import embedding, scoring
from orsim.offline.selector import select
from scenarios.load import load_tasks
from scenarios.suite.inside.interview import Interview
from scenarios.suite.program import scenario_of


def demo_vectors() -> dict[str, embedding.Array]:
    vectors = {}

    def noted(text: str) -> embedding.Array:
        vectors[embedding.key(text)] = (vector := embedding.embed_for_good(text)).astype(np.float16)
        return vector

    with patch.multiple(scoring, embed=noted, embed_for_good=noted):
        for task in load_tasks([], "demo"):
            amended = task.ledger.amended([one.fact for one in task.ledger.amendments])
            for ledger in task.ledger, amended:
                for question in Interview(scenario_of(task).folder).questions:
                    select(ledger, question, told=())
    return dict(sorted(vectors.items()))


if __name__ == "__main__":
    np.savez(embedding.SHIPPED, **demo_vectors())
