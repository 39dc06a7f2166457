"""Hashes of settings, files and source code, which say when a cached array or a finished run is out of date."""

import ast
import os
import re
import sys
import sysconfig
import unicodedata
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import xxhash

PACKAGE = Path(__file__).parents[1]
_DOCSTRING_OR_COMMENT = re.compile(
    rb'(?:\A|(?<=:)(?:  # .*)?\r?\n +)r?"""[\s\S]*?"""(?=\r?\n)|(?:\r?\n *|  )# [^\r\n]*'
)
_first_seen: dict[Path, str] = {}  # the hash of each source file of the user's, as this process imported it


def hash_of(*parts: Any) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(parts, order="sorted"))


def file_digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def input_digest(path: Path) -> str:
    """A pipe can be read only once, and a missing file is for its reader to report, so neither matches anything."""
    return file_digest(path) if path.is_file() else uuid.uuid4().hex


def files_in(folder: Path) -> list[Path]:
    """All but hidden files and Python's own cache."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(folder / path for path in files if not any(p.startswith((".", "__pycache__")) for p in path.parts))


@cache
def package_hash(parts: tuple[str, ...], libraries: tuple[str, ...]) -> str:
    """A hash of these folders and files of cemt, without docstrings and comments, and of these libraries' versions."""
    digest = xxhash.xxh3_128(unicodedata.unidata_version.encode())
    for path in (path for part in parts for path in files_in(PACKAGE / part) or [PACKAGE / part]):
        digest.update(_DOCSTRING_OR_COMMENT.sub(b"", path.read_bytes()) if path.suffix == ".py" else path.read_bytes())
    for library in libraries:
        with suppress(PackageNotFoundError):
            digest.update(version(library).encode())
    return digest.hexdigest()


def strings_in(settings: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each string in nested settings, after the innermost key above it."""
    if isinstance(settings, str):
        yield key, settings
    elif isinstance(settings, Mapping):
        yield from (found for name, value in settings.items() for found in strings_in(value, name))
    elif isinstance(settings, list | tuple):
        yield from (found for value in settings for found in strings_in(value, key))


def named_files(names: Iterable[str], *folders: Path) -> list[Path]:
    """The strings that name a file, in the working directory or in one of `folders`."""
    paths = (os.path.join(folder, os.path.expanduser(name)) for name in names for folder in (Path(), *folders))
    return [Path(path) for path in paths if os.path.isfile(path)]


def user_code_hash(targets: Iterable[str]) -> str:
    """A hash of the packages that hold these dotted names, those that they import, and the files that they name.

    Docstrings, comments and layout do not count. An installed library counts by the time that it was installed.
    """
    waiting, hashes = list(targets), dict[str, Any]()
    while waiting:
        package = waiting.pop().partition(".")[0]
        if package in hashes or package in {"cemt", "", *sys.stdlib_module_names} - {"__main__"}:
            continue
        hashes[package] = []
        for path in _source_files(package):
            if path is None:  # a notebook's code has no file, so it matches nothing
                hashes[package].append(uuid.uuid4().hex)
            elif "site-packages" in path.parts or path.is_relative_to(sysconfig.get_path("purelib")):
                hashes[package].append(int(path.stat().st_mtime))
                break
            else:
                code, imports, strings = _parse(path.read_bytes())
                hashes[package] += _first_seen.setdefault(path, code), code
                hashes[package] += map(file_digest, named_files(strings, path.parent))
                waiting += imports
    return hash_of(hashes)


def _source_files(package: str) -> Iterator[Path | None]:
    if package == "__main__":
        script = sys.modules[package]
        yield Path(script.__file__) if os.path.isfile(getattr(script, "__file__", "")) and script.__file__ else None
        yield from _source_files(script.__package__.partition(".")[0]) if script.__package__ else ()
    elif package in sys.modules and getattr(sys.modules[package], "__spec__", None) is None:
        yield None
    elif spec := find_spec(package):
        yield from [Path(spec.origin)] if spec.origin and os.path.isfile(spec.origin) else []
        for folder in spec.submodule_search_locations or ():
            yield from sorted(Path(folder).rglob("*.py"))


@cache
def _parse(source: bytes) -> tuple[str, list[str], list[str]]:
    """The hash of a file's syntax tree, the modules that it imports, and the strings that it holds."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module, or one of a package that nothing imports
        return xxhash.xxh3_128_hexdigest(source), [], []
    imports, strings = [], []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            imports.append(node.module)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.append(node.value)
    return hash_of(ast.dump(tree)), imports, strings
