"""λ, the power that the hypotheses' probabilities are raised to in word posteriors, tuned on dev."""

import numpy as np

from cemt.corpus.chunk import Chunk
from cemt.datasets.cache import Arrays, Cache, key_of
from cemt.datasets.records import Corpus
from cemt.features.base import scores
from cemt.features.feature import Context
from cemt.features.posterior import ngram_votes, posteriors
from cemt.labels.config import WordLabels
from cemt.metrics import iroc
from cemt.resources import Resources

_SCALES = (1.0, 0.7, 1.5, 0.5, 2.0, 0.3, 3.0, 0.2, 5.0, 0.1, 10.0, 0.03, 30.0, 0.01)  # the earlier wins a tie
_TUNING_SHARDS = 8


def tuned_scale(corpus: Corpus, cache: Cache, tokenizer: str) -> float:
    """The λ whose word posteriors have the best IROC on dev.

    The labels are PER's, or the given tags where there are no references, whatever the run itself predicts: that way
    a sweep over labels shares its features.
    """
    shards = corpus.split("dev")[:_TUNING_SHARDS]

    def tune() -> Arrays:
        segments = [segment for shard in shards for segment in shard.read(cache)]
        for labels in (WordLabels("per"), WordLabels("given")):
            applies = labels.definition.applies
            if all(applies(labels, segment, h) for segment in segments for h in segment.hypotheses):
                break
        else:
            return {"scale": np.ones(1)}
        chunk = Chunk(segments, tokenizer)
        c, correct = Context(chunk, Resources({}), ()), labels.values(chunk, segments) > 0
        areas = [iroc(correct, ngram_votes(c, 1)(posteriors(c.lists, scores(c), s)).round(6)) or 0 for s in _SCALES]
        return {"scale": np.array([_SCALES[np.argmax(areas)]])}

    key = key_of("posterior scale", _SCALES, tokenizer, [shard.digest for shard in shards])
    return float(cache.fetch(key, tune)["scale"][0])
