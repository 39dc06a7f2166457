# MOVED
from cemt.formats.documents.xliff import with_verdicts  # noqa: F401
