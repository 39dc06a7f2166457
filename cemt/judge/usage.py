# MOVED
from cemt.judge.judge import failure_warning  # noqa: F401
