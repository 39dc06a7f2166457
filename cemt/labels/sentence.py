# MOVED
from cemt.labels.config import SentenceLabels  # noqa: F401
