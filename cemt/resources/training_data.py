# MOVED
from cemt.resources.resource import WHOLE  # noqa: F401
