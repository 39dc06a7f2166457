# MOVED
from cemt.formats.inputs import Options, named_files  # noqa: F401
