# MOVED
from cemt.formats.documents.spreadsheet import find_tables  # noqa: F401
