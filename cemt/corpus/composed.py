# MOVED
from cemt.corpus.chunk import text_arrays, word_bounds  # noqa: F401
