# MOVED
from cemt.metrics.bootstrap import paired_test  # noqa: F401
from cemt.metrics.summary import paired_bootstrap  # noqa: F401
