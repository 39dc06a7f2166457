# MOVED
from cemt.decisions.verdict_files import table_of  # noqa: F401
