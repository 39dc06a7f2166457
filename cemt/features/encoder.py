"""What a frozen multilingual encoder makes of source and translation."""

from functools import partial

import numpy as np

from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.resources.embeddings import ENCODER, Embeddings
from cemt.resources.probes import COMPONENTS, Probe, Projection


@shared
def embedded(c: Context) -> Embeddings:
    return Embeddings(c.chunk, c.resource(ENCODER))


@shared
def _design_matrix(c: Context, level: str) -> np.ndarray:
    return embedded(c).design_matrix(level)


@shared
def _mapped(c: Context, level: str, kind: type[Probe | Projection]) -> np.ndarray:
    return _design_matrix(c, level) @ c.resource(kind(level))["weights"]


def _component(c: Context, level: str, n: int) -> np.ndarray:
    return _mapped(c, level, Projection)[:, n]


def features() -> Family:
    family = Family("encoder", ("BI", "ST"), resources=[ENCODER])

    def declare(layer: int, name: str) -> None:
        at = f"at the encoder's {name} layer"

        def match(kind: str, c: Context) -> np.ndarray:
            return getattr(embedded(c).alignment, kind)[:, layer]

        similarity = family.sentence(
            f"encoder_{name}_similarity",
            f"Cosine of source and translation {at}",
            lambda c: (embedded(c).sources[:, layer] * embedded(c).targets[:, layer]).sum(axis=1),
        )
        best = family.word(
            f"encoder_{name}_match", f"Cosine of the word and its nearest source word {at}", partial(match, "best")
        )
        margin = family.word(
            f"encoder_{name}_margin", f"Lead of its nearest source word over the second {at}", partial(match, "margin")
        )
        rivalry = family.word(
            f"encoder_{name}_rivalry", f"Its match less that source word's best match {at}", partial(match, "rivalry")
        )
        family.neighbours(best)
        family.summarize(best, "mean", "min", "std")
        family.summarize(margin, "mean")
        family.summarize(rivalry, "mean")
        recall = family.sentence(
            f"encoder_{name}_recall",
            f"Mean cosine of a source word and its nearest word {at}",
            lambda c: embedded(c).source_rows.mean(match("covered", c)),
        )
        family.sentence(
            f"encoder_{name}_worst_recall",
            f"Lowest cosine of a source word and its nearest word {at}",
            lambda c: embedded(c).source_rows.min(match("covered", c)),
        )
        family.spread(similarity, recall)

    declare(0, "middle")
    declare(1, "last")

    for level, count in COMPONENTS.items():
        for n in range(count):
            description = f"Principal component {n + 1} of the {level}'s encoder vectors"
            family.add(
                level,
                f"encoder_{level}_{n + 1}",
                description,
                partial(_component, level=level, n=n),
                resources=[Projection(level)],
            )

    family.sentence(
        "encoder_regression",
        "The sentence measure as a ridge regression on the encoder's vectors predicts it",
        lambda c: _mapped(c, "sentence", Probe),
        resources=[Probe("sentence")],
    )
    probe = family.word(
        "encoder_probe",
        "The word's label as a ridge regression on the encoder's vectors predicts it",
        lambda c: _mapped(c, "word", Probe),
        resources=[Probe("word")],
    )
    family.neighbours(probe)
    family.spread(*family.summarize(probe, "mean"))
    family.summarize(probe, "min")
    return family
