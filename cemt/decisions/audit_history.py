# MOVED
from cemt.decisions.audit import add_to_history, history_table  # noqa: F401
