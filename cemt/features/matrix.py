# MOVED
from cemt.features.feature import columns  # noqa: F401
