# MOVED
from cemt.features.base import scores  # noqa: F401
from cemt.features.posterior import ngram_votes, posteriors  # noqa: F401
