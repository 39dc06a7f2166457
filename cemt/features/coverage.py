"""Whether each source word seems to have been translated: the features of the level source_word."""

from functools import partial

from cemt.features.family import Family
from cemt.features.links import floored_log, lexicon
from cemt.features.source import source_frequency
from cemt.features.surface import in_target, shape
from cemt.resources.model1 import MODEL1
from cemt.resources.ngrams import SOURCE_LM


def features() -> Family:
    family = Family("coverage", ("BI", "ST"))
    add = partial(family.add, "source_word")
    covered = add(
        "covered",
        "Model 1: log of the highest p(source word | word)",
        lambda c: floored_log(lexicon(c).reverse[1]),
        resources=[MODEL1],
    )
    add(
        "covered_overall",
        "Model 1: the same, on average over the source",
        lambda c: c.paired_source.spread(c.paired_source.mean(covered.compute(c))),
        resources=[MODEL1],
    )
    add(
        "covered_verbatim",
        "The source word stands in the translation too",
        lambda c: in_target(c, c.paired_source.keys, c.target.keys),
    )
    add(
        "covered_frequency",
        "Log(1 + training count) of the source word",
        lambda c: source_frequency(c)[c.source.items(c.lists.owner)],
        groups=("BI", "S"),
        resources=[SOURCE_LM],
    )
    for name, description in [
        ("characters", "Characters in the source word"),
        ("punctuation", "The source word has no letter and no digit"),
        ("capital", "The source word begins with a capital"),
    ]:
        add(f"covered_{name}", description, partial(shape, side="paired_source", name=name), groups=("BI", "S"))
    return family
