# MOVED
from cemt.estimator.estimator import Scored  # noqa: F401
