# MOVED
from cemt.service.server import create_app  # noqa: F401
