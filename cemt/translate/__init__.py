"""Records from a Hugging Face model: `load` one, then `translate` sources or `force` given translations."""

from cemt.translate.decoding import Search, force, translate
from cemt.translate.sources import read_sources
from cemt.translate.system import System, load

__all__ = ["Search", "System", "force", "load", "read_sources", "translate"]
