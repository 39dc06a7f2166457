"""The features of a small word tagger that models of formats 1 and 2 hold. New runs do not train one."""

import numpy as np

from cemt.features.encoder import embedded
from cemt.features.family import Family
from cemt.features.feature import Context
from cemt.resources import Resource
from cemt.resources.embeddings import ENCODER


class SavedTagger(Resource):
    name = "tagger"


def _log_odds(c: Context) -> np.ndarray:
    """One hidden layer over the word, its softly aligned source, their product, and its neighbours."""
    vectors, tagger = embedded(c), c.resource(SavedTagger())
    scale = vectors.words.shape[2] ** 0.5
    word, partner = vectors.words[:, 0] * scale, vectors.alignment[0].partner * scale
    inputs = np.hstack([word, partner, word * partner, c.target.previous(word / 2, 0), c.target.following(word / 2, 0)])
    return np.maximum(inputs @ tagger["hidden"].T + tagger["hidden_bias"], 0) @ tagger["output"] + tagger["output_bias"]


def features() -> Family:
    family = Family("encoder", ("BI", "ST"), resources=[ENCODER, SavedTagger()])
    description = "Log-odds that the word is correct, by a small network on the encoder's vectors"
    tagger = family.word("encoder_tagger", description, _log_odds)
    family.neighbours(tagger)
    family.spread(*family.summarize(tagger, "mean"))
    family.summarize(tagger, "min")
    return family
