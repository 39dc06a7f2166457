"""Word order and coverage, from the source word that an encoder links each word to."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cemt.features import order
from cemt.features.encoder import embedded
from cemt.features.family import Family
from cemt.features.feature import Context
from cemt.resources.embeddings import ENCODER


def _links(c: Context) -> np.ndarray:
    return embedded(c).links


def _source_length(c: Context) -> np.ndarray:
    return c.source.lengths[c.chunk.word_list]


def _step_out(c: Context) -> np.ndarray:
    following = c.target.following(_links(c), -1)
    return np.where(following < 0, _source_length(c), following) - _links(c)


def _crossings(c: Context) -> np.ndarray:
    def count(links: np.ndarray) -> np.ndarray:
        crossed = np.tril(links[:, None] < links)
        return crossed.sum(axis=0) + crossed.sum(axis=1)

    return np.concatenate([*map(count, c.target.split(_links(c)))]) / c.target.spread(c.target.lengths)


def _recall_beside(c: Context, step: int) -> np.ndarray:
    place, starts = _links(c) + step, c.target.spread(embedded(c).source_rows.starts)
    rows = np.where((place >= 0) & (place < _source_length(c)), starts + place, -1)
    return np.append(embedded(c).alignment.covered[:, 0], 1)[rows]


def features() -> Family:
    family = Family("encoder", ("BI", "ST"), resources=[ENCODER])

    def declare(name: str, description: str, formula: Callable[[Context], np.ndarray], statistic: str = "mean") -> None:
        family.summarize(family.word(f"encoder_{name}", description, formula), statistic)

    declare(
        "step_in",
        "Position of its encoder link less that of the last word's",
        lambda c: order.step_in(c, _links(c)),
        "std",
    )
    declare("step_out", "Position of the next word's encoder link less that of its own", _step_out, "std")
    declare("lead", "Relative position of its encoder link less its own", lambda c: order.lead(c, _links(c)), "std")
    declare("crossings", "Share of the words whose encoder link crosses its own", _crossings)
    declare("sharing", "Words with the same encoder link", lambda c: order.sharing(c, _links(c)))
    for side, step in (("before", -1), ("after", 1)):
        declare(
            f"recall_{side}",
            f"Cosine of the source word {side} its encoder link and that one's nearest word; 1 if there is none",
            partial(_recall_beside, step=step),
        )
    declare("entropy", "Entropy of its soft alignment", lambda c: embedded(c).alignment.entropy)
    declare(
        "round_trip",
        "Probability that soft alignment to the source and back returns to it",
        lambda c: embedded(c).alignment.round_trip,
    )
    declare(
        "steady",
        "Both layers of the encoder give it the same nearest source word",
        lambda c: embedded(c).alignment.place[:, 1] == _links(c),
    )
    return family
