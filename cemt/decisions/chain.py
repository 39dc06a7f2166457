# MOVED
from cemt.decisions.triage import Assessment, Chain  # noqa: F401
