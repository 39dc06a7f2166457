"""How well the translation answers to the source: Model 1 both ways, word order, lengths."""

import numpy as np

from cemt.corpus.rows import ratio
from cemt.features.family import Family
from cemt.features.feature import Context
from cemt.features.links import LIKELY, floored_log, lead, lexicon, model1_links, step_in
from cemt.features.surface import count_in_row, shapes
from cemt.resources.model1 import MODEL1


def _log_ratio(c: Context, target: np.ndarray, source: np.ndarray) -> np.ndarray:
    return np.log((target + 1) / c.lists.spread(source + 1))


def _characters(c: Context, side: str) -> np.ndarray:
    return getattr(c, side).sum(shapes(c, side).characters)


def features() -> Family:
    family = Family("translation", ("BI", "ST"))
    lengths = family.sentence(
        "length_ratio",
        "Log of (words + 1) over (source words + 1)",
        lambda c: _log_ratio(c, c.target.lengths, c.source.lengths),
    )
    family.sentence(
        "character_ratio",
        "Log of (characters + 1) over (source characters + 1), without spaces",
        lambda c: _log_ratio(c, _characters(c, "target"), _characters(c, "source")),
    )

    # Model 1, target given source
    model1 = family.having(resources=[MODEL1])
    mean = model1.word(
        "model1",
        "Model 1: log of the mean of p(word | source word) over the source",
        lambda c: floored_log(lexicon(c).forward_mean()),
    )
    best = model1.word(
        "model1_max",
        "Model 1: log of the highest p(word | source word)",
        lambda c: floored_log(lexicon(c).highest("forward")),
    )
    back = model1.word(
        "model1_back",
        "Model 1: log of the highest p(source word | word)",
        lambda c: floored_log(lexicon(c).highest("reverse")),
    )
    family.neighbours(best)
    family.summarize(mean, "sum", "mean", "min")
    explained, _ = family.summarize(best, "mean", "std")
    family.summarize(back, "mean", "min")
    model1.sentence(
        "unexplained_words",
        f"Share of the words that no source word gives a probability of {LIKELY}",
        lambda c: c.target.mean(lexicon(c).highest("forward") < LIKELY),
    )

    # Model 1, source given target
    model1.sentence(
        "reverse_model1",
        "Model 1: log-probability of the source given the translation",
        lambda c: c.paired_source.sum(floored_log(lexicon(c).reverse[0])),
    )
    model1.sentence(
        "reverse_model1_mean",
        "Model 1: log-probability of the source given the translation, per source word",
        lambda c: c.paired_source.mean(floored_log(lexicon(c).reverse[0])),
    )
    covered = model1.sentence(
        "reverse_model1_max",
        "Model 1: mean over the source words of the log of the highest p(source word | word)",
        lambda c: c.paired_source.mean(floored_log(lexicon(c).reverse[1])),
    )
    model1.sentence(
        "untranslated_words",
        f"Share of the source words that no word gives a probability of {LIKELY}",
        lambda c: c.paired_source.mean(lexicon(c).reverse[1] < LIKELY),
    )
    family.spread(lengths, explained, covered)

    # The alignment that Model 1 suggests
    model1.sentence(
        "monotonicity",
        "Share of the words whose Model 1 link lies no earlier than the last word's",
        lambda c: c.target.mean(step_in(c, model1_links(c)) >= 0),
    )
    jump = model1.word(
        "link_jump",
        "Distance of its Model 1 link from the position after the last word's",
        lambda c: np.abs(step_in(c, model1_links(c)) - 1),
    )
    diagonal = model1.word(
        "link_offset",
        "Distance between the relative positions of the word and of its Model 1 link",
        lambda c: np.abs(lead(c, model1_links(c))),
    )
    fertility = model1.word(
        "link_sharing",
        "Words that Model 1 links to the same source word",
        lambda c: count_in_row(c.target, model1_links(c)),
    )
    family.summarize(jump, "mean", "max")
    family.summarize(diagonal, "mean")
    family.summarize(fertility, "max")
    model1.sentence(
        "linked_source_share",
        "Share of the source words that Model 1 links some word to",
        lambda c: ratio(np.rint(c.target.sum(1 / fertility.compute(c))), c.paired_source.lengths),
    )
    return family
