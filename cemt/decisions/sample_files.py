# MOVED
from cemt.decisions.sampling import check_sample_path  # noqa: F401
