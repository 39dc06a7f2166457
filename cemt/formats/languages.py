# MOVED
from cemt.formats.reading import with_languages  # noqa: F401
from cemt.formats.values import parse_pair  # noqa: F401
