# MOVED
from cemt.formats.parallel import parse_blocks, with_scores  # noqa: F401
