# MOVED
from cemt.training.job import fingerprint  # noqa: F401
