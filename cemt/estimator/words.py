# MOVED
from cemt.estimator.results import DIGITS, Reason, ScoredWord  # noqa: F401
