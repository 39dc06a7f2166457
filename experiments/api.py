"""Writes docs/api.md from the docstrings of the public names.

Run: python -m experiments.api
"""

import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from functools import cached_property
from importlib import import_module
from itertools import starmap
from pathlib import Path
from typing import Any, get_origin

import msgspec

import cemt

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
_PACKAGES = (
    "checks",
    "metrics",
    "datasets",
    "encoders",
    "nn",
    "models",
    "features",
    "resources",
    "labels",
    "translate",
)
# Members that only the other parts of cemt call
_PRIVATE = {
    "Estimator": ("labels", "outcomes", "results", "retuned", "run"),
    "Family": ("having",),
    "Context": ("paired_source",),
    "Hypothesis": ("rater_errors",),
}
_OPENING = """# API reference

These are cemt's public names. `python -m experiments.api` writes this page from their docstrings, and the tests run its
examples after `import cemt, torch`. The [tutorial](tutorial.md) and [Extending](extending.md) show them at work."""


def public() -> dict[str, dict[str, Any]]:
    """For each package, its public objects by their full names. One that `cemt` itself offers is listed there alone."""
    packages = {"cemt": {f"cemt.{name}": getattr(cemt, name) for name in sorted(cemt.__all__, key=str.swapcase)}}
    for module in (import_module(f"cemt.{package}") for package in _PACKAGES):
        names = (name for name in module.__all__ if name not in cemt.__all__)
        packages[module.__name__] = {f"{module.__name__}.{name}": getattr(module, name) for name in names}
    return packages


def _signature(item: Any) -> str:
    """Without annotations, whose private names would mean nothing to a reader."""
    if isinstance(item, type) and issubclass(item, Exception):
        return ""
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(item).parameters.values()]
    text = str(inspect.Signature([p for p in parameters if p.name not in ("self", "cls")]))
    return re.sub(r"=<(function .*? at \w+|factory)>", "=...", text)


def _paragraph(text: str) -> str:
    heading, _, body = text.partition("\n")
    if text.startswith(">>>"):
        return f"```pycon\n{text}\n```"
    if heading not in ("Args:", "Attributes:", "Raises:"):
        return text
    entries = (" ".join(entry.split()).partition(": ") for entry in re.split(r"\n(?=\S)", textwrap.dedent(body)))
    return "\n".join(f"- `{name}`: {meaning}" for name, _, meaning in entries)


def _members(kind: type) -> Iterator[str]:
    """Those that the class itself documents."""
    for name, member in vars(kind).items():
        called = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        if name.startswith("_") or name in _PRIVATE.get(kind.__name__, ()):
            continue
        if (called or isinstance(member, property | cached_property)) and member.__doc__:
            text = inspect.cleandoc(member.__doc__).split("\n\n")
            signature = _signature(getattr(kind, name)) if called else ""
            yield f"- `.{name}{signature}`: " + textwrap.indent("\n\n".join(map(_paragraph, text)), "  ").lstrip()


def _fields(kind: type) -> list[str]:
    """A record's fields as its source declares them, with their comments."""
    lines = inspect.getsource(kind).splitlines()
    return [line for line in lines if re.match(r"    [a-z]\w*: ", line) and not line.endswith('"""')]


def _declaration(name: str, item: Any) -> str:
    record = isinstance(item, type) and (is_dataclass(item) or issubclass(item, msgspec.Struct | tuple))
    if record and "Attributes:" not in item.__doc__:
        return "\n".join([f"class {name}", *_fields(item)])
    call = f"{'class ' * isinstance(item, type)}{name}{_signature(item)}"
    return textwrap.fill(call, 116, subsequent_indent="    ")


def _entry(name: str, item: Any) -> Iterator[str]:
    yield f"### {name}"
    if get_origin(item):
        yield "The type `{}`.".format(re.sub(r"\w+\.", "", str(item)))
        return
    if not item.__doc__ or item.__doc__.startswith(f"{item.__name__}("):  # a dataclass makes one up
        raise ValueError(f"{name} is public, and has no docstring")
    yield f"```text\n{_declaration(name, item)}\n```"
    yield from map(_paragraph, inspect.cleandoc(item.__doc__).split("\n\n"))
    if isinstance(item, type) and (members := "\n".join(_members(item))):
        yield members


def page() -> str:
    packages = public()
    parts = [_OPENING, "\n".join(["| package | names |", "|---|---|", *starmap(_index_row, packages.items())])]
    for package, items in packages.items():
        parts.append(f"## {package}")
        for name, item in items.items():
            parts += _entry(name, item)
    return "\n\n".join(parts) + "\n"


def _index_row(package: str, names: Iterable[str]) -> str:
    links = (f"[{name.removeprefix(f'{package}.')}](#{_anchor(name)})" for name in names)
    return f"| `{package}` | {', '.join(links)} |"


def _anchor(name: str) -> str:
    return name.replace(".", "").lower()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
