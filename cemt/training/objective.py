# MOVED
from cemt.training.results import Metric  # noqa: F401
