"""How the decoder produced each word: by which phrase pair, or by rule."""

import numpy as np

from cemt.corpus.keys import combine
from cemt.corpus.text import Text
from cemt.features.family import Family
from cemt.features.feature import Context
from cemt.features.links import phrase_spans
from cemt.features.surface import copied


def _span_keys(text: Text, starts: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(first), np.int64)
    for offset in range((last - first).max(initial=-1) + 1):
        inside = (first >= 0) & (first + offset <= last)
        keys[inside] = combine(keys[inside], text.keys[(starts + first)[inside] + offset])
    return keys


def _identity(c: Context) -> np.ndarray:
    spans = phrase_spans(c)
    source = _span_keys(c.source, c.source.starts[c.chunk.word_list], spans[0], spans[1])
    return combine(source, _span_keys(c.target, c.target.spread(c.target.starts), spans[2], spans[3]))


def _width(c: Context, side: int) -> np.ndarray:
    first, last = phrase_spans(c)[side : side + 2]
    return np.where(first < 0, 0, last - first + 1)


def _by_rule(c: Context) -> np.ndarray:
    return copied(c) | c.target.each(lambda form: form.endswith(("_OOV", "|UNK")) or form == "<unk>").astype(bool)


def features() -> Family:
    family = Family("phrase", ("BD", "ST"))
    phrased = family.having(needs=("phrases",))
    phrased.word("phrase_pair", "Identity of the phrase pair that produced the word", _identity, categorical=True)
    source_width = phrased.word("phrase_source_words", "Source words in the word's phrase", lambda c: _width(c, 0))
    target_width = phrased.word("phrase_words", "Target words in the word's phrase", lambda c: _width(c, 2))
    by_rule = family.word(
        "by_rule", "The word was passed through from the source, or the decoder marked it unknown", _by_rule
    )
    family.summarize(source_width, "mean")
    family.summarize(target_width, "mean", "max")
    family.spread(*family.summarize(by_rule, "mean"))
    return family
