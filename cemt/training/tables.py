# MOVED
from cemt.training.results import print_metrics  # noqa: F401
