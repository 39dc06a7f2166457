# MOVED
from cemt.datasets.splits import Minibatches  # noqa: F401
