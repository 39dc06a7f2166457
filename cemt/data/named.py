# MOVED
from cemt.data.config import SPLITS  # noqa: F401
from cemt.data.splits import read_dataset  # noqa: F401
