# MOVED
from cemt.judge.store import store_replies, write_requests  # noqa: F401
