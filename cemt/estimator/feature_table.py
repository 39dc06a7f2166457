# MOVED
from cemt.estimator.results import FeatureTable  # noqa: F401
