"""Word order, from the source position that each target word is linked to, whatever made the links."""

import numpy as np

from cemt.corpus.keys import Index, combine
from cemt.corpus.rows import ratio
from cemt.features.feature import Context


def step_in(c: Context, links: np.ndarray) -> np.ndarray:
    return links - c.target.previous(links, -1)


def lead(c: Context, links: np.ndarray) -> np.ndarray:
    in_source = ratio(links + 0.5, c.source.lengths[c.chunk.word_list])
    return in_source - (c.target.position + 0.5) / c.target.spread(c.target.lengths)


def sharing(c: Context, links: np.ndarray) -> np.ndarray:
    index = Index(combine(c.target.owner, links))
    return index.count()[index.codes]
