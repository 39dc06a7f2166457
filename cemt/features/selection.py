# MOVED
from cemt.features.catalogue import Availability, select  # noqa: F401
