# MOVED
from cemt.decisions.threshold import threshold  # noqa: F401
