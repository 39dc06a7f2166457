"""What bad input raises."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Data, settings or a model folder that cemt cannot use. The message names the place and the cause."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of cemt's extras, or say which extra to install."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise
        raise InputError(f"this needs {error.name}: in cemt's folder, run pip install '.[{extra}]'") from None
