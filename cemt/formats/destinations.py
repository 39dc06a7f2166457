# MOVED
from cemt.formats.writing import (  # noqa: F401
    FORMATS,
    MARKED,
    TABLES,
    WRITTEN_BACK,
    destinations,
    format_for,
    is_file_name,
    output_format,
)
