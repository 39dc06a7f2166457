# MOVED
from cemt.formats.documents.table import usual_role  # noqa: F401
