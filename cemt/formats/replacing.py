# MOVED
from cemt.formats.writing import refuse_replacing  # noqa: F401
