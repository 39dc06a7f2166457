# MOVED
from cemt.errors import did_you_mean  # noqa: F401
