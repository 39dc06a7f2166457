"""WordNet: how near a word is in meaning to what the top hypotheses put for the same source word."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from cemt.corpus.keys import Index, combine
from cemt.errors import InputError, require
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.links import source_positions
from cemt.resources.model1 import MODEL1
from cemt.resources.resource import Arrays, Resource, Resources

TOP = 3
_SENSES = 3  # similarity looks at each word's first senses only


class WordNet:
    """English word senses and their similarity, through NLTK."""

    def __init__(self, pinned_version: str | None = None) -> None:
        corpus = require("nltk.corpus", "wordnet").wordnet
        try:
            self.version = str(corpus.get_version())
        except LookupError:
            raise InputError("WordNet is missing: run python -m nltk.downloader wordnet, or set NLTK_DATA") from None
        if pinned_version not in (None, self.version):
            raise InputError(f"the model was trained with WordNet {pinned_version}, and NLTK has {self.version}")
        self.synsets = cache(lambda word: corpus.synsets(word.lower()))
        self.similarity = cache(self._similarity)

    def _similarity(self, a: str, b: str) -> float:
        """1 for the same word; else the highest path similarity between senses of one part of speech, or 0."""
        if a.lower() == b.lower():
            return 1.0
        pairs = [(x, y) for x in self.synsets(a)[:_SENSES] for y in self.synsets(b)[:_SENSES] if x.pos() == y.pos()]
        return max((x.path_similarity(y) or 0.0 for x, y in pairs), default=0.0)


class EnglishWordNet(Resource):
    name, switch, settings = "wordnet", "wordnet", ("wordnet_version",)

    def load(self, arrays: Arrays, resources: Resources) -> WordNet:
        return WordNet(resources.settings.get("wordnet_version"))

    def pin(self, loaded: WordNet) -> dict[str, Any]:
        return {"wordnet_version": loaded.version}

    def describe(self, settings: Mapping[str, Any]) -> str:
        return f"WordNet {settings['wordnet_version']}"


WORDNET = EnglishWordNet()


@shared
def _senses(c: Context) -> np.ndarray:
    return c.target.each(lambda word: len(c.resource(WORDNET).synsets(word)))


@shared
def _counterparts(c: Context) -> np.ndarray:
    """[TOP, words]: the word for the same source position in each top hypothesis, or -1.

    Where that hypothesis has several, the same word is preferred, and then the first.
    """
    positions, lists, keys = source_positions(c), c.chunk.word_list, c.target.keys
    places, exact = Index(combine(c.target.owner, positions)), Index(combine(combine(c.target.owner, positions), keys))
    found = []
    for n in range(TOP):
        place = combine(np.where(n < c.lists.lengths, c.lists.starts + n, -1)[lists], positions)
        same = exact.look_up(exact.first + 1, combine(place, keys))
        found.append(np.where(same, same, places.look_up(places.first + 1, place)) - 1)
    return np.array(found)


def _similarity(c: Context) -> np.ndarray:
    target, wordnet, total = c.target, c.resource(WORDNET), np.zeros(c.target.size)
    for counterparts in _counterparts(c):
        words = np.flatnonzero(counterparts >= 0)
        own, other = target.ids[words], target.ids[counterparts[words]]
        pairs = Index(combine(own, other))
        values = [wordnet.similarity(target.forms[own[at]], target.forms[other[at]]) for at in pairs.first]
        total[words] += np.array(values)[pairs.codes]
    return total / np.minimum(TOP, c.lists.lengths)[c.chunk.word_list]


def features() -> Family:
    family = Family("wordnet", ("BD", "ST"), resources=[WORDNET])
    against_top = family.having(needs=("list", "rank"), uses=("alignment",), resources=[MODEL1])
    similarity = against_top.word(
        "wordnet_similarity",
        f"WordNet: mean similarity to the word for the same source position in each of the top {TOP} hypotheses",
        _similarity,
    )
    senses = family.word("wordnet_senses", "WordNet: senses of the word", _senses, groups=("BI", "T"))
    against_top.word(
        "wordnet_top_senses",
        f"WordNet: summed senses of the words for the same source position in the top {TOP} hypotheses",
        lambda c: np.append(_senses(c), 0)[_counterparts(c)].sum(axis=0),
    )
    family.summarize(similarity, "mean")
    family.summarize(senses, "mean")
    return family
