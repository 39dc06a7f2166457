# MOVED
from cemt.datasets.plan import learned_arrays  # noqa: F401
