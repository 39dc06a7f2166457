# MOVED
from cemt.labels.config import Labels  # noqa: F401
