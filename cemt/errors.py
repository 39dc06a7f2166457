"""What bad input raises, and the advice that ends its message."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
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


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """The end of a message, as in `; did you mean NAME?`, or nothing if no known name is near."""
    names = [name for name in known if name != typed]
    tails = [name for name in names if name.endswith(f".{typed}")]  # a key without its group
    near = tails[:3] or get_close_matches(typed, names, n=1)
    return f"; did you mean {' or '.join(near)}?" if near else ""


def first_few(names: Sequence[str], count: int = 5) -> str:
    """A list for a message, as in `a, b and 7 more`."""
    return ", ".join(names[:count]) + f" and {len(names) - count:,} more" * (len(names) > count)
