"""What should and should not carry over from the source: copied words, numbers, punctuation."""

from functools import partial

import numpy as np

from cemt.corpus.rows import ratio
from cemt.features.family import Family
from cemt.features.feature import Context
from cemt.features.shapes import copied, in_source, in_target, shape, shapes


def _invented(c: Context, kind: str) -> np.ndarray:
    return shape(c, "target", kind) * ~in_source(c, shapes(c, "target").gist, shapes(c, "source").gist)


def _dropped(c: Context, kind: str) -> np.ndarray:
    kept = in_target(c, shapes(c, "paired_source").gist, shapes(c, "target").gist)
    return c.paired_source.sum(shape(c, "paired_source", kind) * ~kept)


def _final_mark(c: Context, side: str) -> np.ndarray:
    rows, words = getattr(c, side), shapes(c, side)
    return rows.sum(words.gist * words.punctuation * (rows.position == rows.spread(rows.lengths - 1)))


def features() -> Family:
    family = Family("surface", ("BI", "ST"))

    family.word("is_copied", "The word has a letter and stands in the source too", copied)
    copied_share = family.sentence(
        "copied_share",
        "Share of the words with a letter that stand in the source too",
        lambda c: ratio(c.target.sum(copied(c)), c.target.sum(shapes(c, "target").lettered)),
    )
    family.spread(copied_share)
    cognate = family.word(
        "is_cognate",
        "The word has a letter, and its first four characters are those of a source word",
        lambda c: in_source(c, c.target.stems(4), c.source.stems(4)) * shapes(c, "target").lettered,
    )
    family.summarize(cognate, "mean")

    for kind, noun in [("number", "number"), ("punctuation", "punctuation mark")]:
        description = f"The word is a {noun} that the source lacks"
        family.summarize(family.word(f"invented_{kind}", description, partial(_invented, kind=kind)), "sum")
        description = f"The source's {noun}s that the translation lacks"
        family.sentence(f"dropped_{kind}", description, partial(_dropped, kind=kind))
    family.sentence(
        "other_ending",
        "Source and translation end in different marks, or only one ends in a mark",
        lambda c: _final_mark(c, "target") != c.lists.spread(_final_mark(c, "source")),
    )
    return family
