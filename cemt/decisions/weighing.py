# MOVED
from cemt.decisions.threshold import learn_weighing  # noqa: F401
