# MOVED
from cemt.metrics.ranking import is_penalty  # noqa: F401
