"""Digests of what decides a finding, so that a cut does not outlive the checks that it was proved with."""

import inspect
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import xxhash

_LIBRARIES = ("babel", "fluent.syntax", "markdown-it-py", "py3langid", "pyicumessageformat", "unicode-rbnf")


def digest(text: str) -> str:
    return xxhash.xxh32_hexdigest(text.encode(errors="surrogatepass"))


@cache
def rules_digest() -> str:
    """Of the code and the word lists of the built-in checks, and the versions of the libraries that they consult."""
    folder = Path(__file__).parent
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.suffix in (".py", ".toml"))
    return digest("".join([*((folder / name).read_text("utf-8") for name in names), *map(version, _LIBRARIES)]))


def function_digest(check: Callable[..., object]) -> str:
    """Of the source of a user's own check, but not of what that calls. One without a source file has only its name."""
    try:
        return digest(inspect.getsource(check if inspect.isfunction(check) else type(check)))
    except (OSError, TypeError):
        return ""
