# MOVED
from cemt.formats.documents.po import with_verdicts  # noqa: F401
