# MOVED
from cemt.labels.config import BAD, MAJOR, MINOR, OK, SourceWordLabels, WordLabels  # noqa: F401
