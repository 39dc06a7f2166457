"""How well formed the translation looks, without its source."""

from functools import partial

import numpy as np

from cemt.corpus.keys import Index, combine
from cemt.corpus.text import ngrams
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.surface import count_in_row, shape
from cemt.resources.ngrams import TARGET_LM, Reading

_CLOSERS = dict(zip(")]}）】」』》", "([{（【「『《", strict=True))
_QUOTES = frozenset('"“”„«»')  # which of these opens depends on the language, so they only need to pair up
_MARKS = frozenset([*_CLOSERS, *_CLOSERS.values(), *_QUOTES])


@shared
def target_lm(c: Context) -> Reading:
    return c.resource(TARGET_LM)(c.target)


def _unseen(c: Context, n: int) -> np.ndarray:
    return c.target.mean(target_lm(c).counts[n - 1] == 0)


def _occurrences(c: Context, n: int) -> np.ndarray:
    return count_in_row(c.target, ngrams(c.target, c.target.keys, n)[-1])


def _is_repeat(c: Context) -> np.ndarray:
    index = Index(combine(c.target.keys, c.target.owner))
    return index.first[index.codes] < np.arange(c.target.size)


@shared
def _unmatched(c: Context) -> np.ndarray:
    """[2, words]: the brackets and the quotation marks in each word that have no partner."""
    target = c.target
    unmatched = np.zeros((2, target.size))
    waiting: dict[tuple[int, str], list[int]] = {}
    for word in np.flatnonzero(target.each(lambda form: not _MARKS.isdisjoint(form))).tolist():
        for mark in filter(_MARKS.__contains__, target.forms[target.ids[word]]):
            is_quote = mark in _QUOTES
            opened = waiting.setdefault((target.owner[word], '"' if is_quote else _CLOSERS.get(mark, mark)), [])
            if opened and (is_quote or mark in _CLOSERS):
                unmatched[int(is_quote), opened.pop()] -= 1
            else:
                unmatched[int(is_quote), word] += 1
                opened += [] if mark in _CLOSERS else [word]
    return unmatched


def features() -> Family:
    family = Family("target", ("BI", "T"))

    length = family.sentence("length", "Words in the translation", lambda c: c.target.lengths)
    family.word("position", "Words before it", lambda c: c.target.position)
    family.word("words_after", "Words after it", lambda c: c.target.spread(c.target.lengths) - c.target.position - 1)

    for name, kind, description in [
        ("characters", "characters", "Characters in the word"),
        ("is_punctuation", "punctuation", "The word has no letter and no digit"),
        ("is_number", "number", "The word has a digit"),
        ("is_capitalised", "capital", "The word begins with a capital"),
    ]:
        family.summarize(family.word(name, description, partial(shape, side="target", name=kind)), "mean")

    lm = family.having(resources=[TARGET_LM])
    trigram = lm.word("lm", "Trigram log-probability of the word", lambda c: target_lm(c).logprobs[2])
    gain = lm.word(
        "lm_gain",
        "Trigram less unigram log-probability of the word",
        lambda c: target_lm(c).logprobs[2] - target_lm(c).logprobs[0],
    )
    frequency = lm.word("frequency", "Log(1 + training count) of the word", lambda c: np.log1p(target_lm(c).counts[0]))
    lm.word(
        "seen_ngram",
        "Longest n-gram ending here, up to 3, that the training text has",
        lambda c: np.sum(np.sign(target_lm(c).counts), axis=0),
    )
    family.neighbours(gain)
    lm.sentence(
        "target_lm",
        "Trigram log-probability of the translation, its end included",
        lambda c: c.target.sum(target_lm(c).logprobs[2]) + target_lm(c).end,
    )
    lm.sentence("end_lm", "Trigram log-probability that the translation ends where it does", lambda c: target_lm(c).end)
    family.spread(length, *family.summarize(trigram, "mean"))
    family.summarize(trigram, "min")
    family.summarize(gain, "mean", "min")
    family.summarize(frequency, "mean")
    for n in (1, 2, 3):
        description = f"Share of the translation's {n}-grams never seen in the training text"
        lm.sentence(f"target_{n}grams_unseen", description, partial(_unseen, n=n))

    unigram = family.word("occurrences", "Times the word occurs in the sentence", lambda c: _occurrences(c, 1))
    family.summarize(unigram, "max")
    family.summarize(family.word("is_repeat", "The word has occurred earlier in the sentence", _is_repeat), "mean")
    bigram = family.word(
        "bigram_occurrences", "Times the bigram ending here occurs in the sentence", lambda c: _occurrences(c, 2)
    )
    family.summarize(bigram, "mean")

    family.word(
        "unmatched_mark",
        "The word has a parenthesis or quotation mark without a partner",
        lambda c: _unmatched(c).sum(axis=0) > 0,
    )
    family.sentence(
        "unmatched_parentheses", "Parentheses and brackets without a partner", lambda c: c.target.sum(_unmatched(c)[0])
    )
    family.sentence(
        "unmatched_quotes", "Double quotation marks without a partner", lambda c: c.target.sum(_unmatched(c)[1])
    )
    return family
