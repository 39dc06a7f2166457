# MOVED
from cemt.formats.values import parse_kept, parse_severity  # noqa: F401
