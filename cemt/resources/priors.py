# MOVED
from cemt.features.prior import SMOOTHING  # noqa: F401
