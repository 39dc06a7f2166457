import random

import pytest

from cemt import Hypothesis, Segment


@pytest.fixture(scope="session")
def segments():
    """So few distinct words that ties and repeats are the rule; some texts are empty."""
    rng = random.Random(0)

    def text():
        return " ".join(rng.choices(["a", "b", "c", "A", "dé"], k=rng.randint(0, 8)))

    return [
        Segment(
            source=f"source {n}",
            references=[text() for _ in range(rng.randint(1, 4))],
            hypotheses=[Hypothesis(text()) for _ in range(rng.randint(1, 5))],
        )
        for n in range(120)
    ]
