# MOVED
from cemt.encoders.collator import Pairs, join_pairs  # noqa: F401
