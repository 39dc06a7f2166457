# MOVED
from cemt.datasets.extraction import assign_keys, plugin_hash  # noqa: F401
