"""The refusal of an output that is also an input, before any work."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cemt.cli.arguments import Arguments
from cemt.errors import InputError
from cemt.files import StrPath

# The arguments of any verb that name files, besides those that `Arguments.input_paths` has
OUTPUTS = ("output", "roc", "batch_out")
OTHER_INPUTS = ("model", "runs", "glossary", "ignore", "errors", "judge_prompt", "judge_style_guide", "batch_in")
_READ_FROM_FOLDERS = ("model.json", "config.json", "metrics.json", "*.safetensors")


def check_outputs(args: Arguments) -> None:
    """A verb that `writes_back` may replace INPUT with a marked copy, so it guards INPUT itself."""
    inputs = paths_in(args, OTHER_INPUTS)
    if "inputs" in args and "writes_back" not in args:
        inputs += [*args.inputs, *args.input_paths]
    refuse_overwriting(paths_in(args, OUTPUTS), inputs)


def paths_in(args: Arguments, names: Iterable[str]) -> list[StrPath]:
    values = (getattr(args, name, None) or [] for name in names)
    return [path for value in values for path in (value if isinstance(value, list) else [value])]


def refuse_overwriting(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Raise InputError if an output would replace an input, or another output."""
    written: dict[object, StrPath] = {}
    for output in outputs:
        if (place := _place(output)) in written:
            raise InputError(f"{written[place]} is named for two outputs; give each its own file")
        if place:
            written[place] = output
    for given in inputs:
        for place in written.keys() & _places_read(given):
            what = "stdin" if given == "-" else given
            raise InputError(
                f"{written[place]} is also an input ({what}), and writing would destroy it; name another output"
            )


def _place(path: StrPath) -> object:
    """What all spellings of a path and all links to it share. None for a stream or device: it may serve both ways."""
    file = Path(path).expanduser()
    if path == "-" or (file.exists() and not (file.is_file() or file.is_dir())):
        return None
    file = Path(os.path.realpath(file))
    return (file.stat().st_dev, file.stat().st_ino) if file.exists() else file


def _places_read(given: StrPath) -> Iterator[object]:
    path = Path(given).expanduser()
    if given in ("-", "/dev/stdin"):
        with suppress(OSError, ValueError, AttributeError):  # there may be no file behind stdin
            status = os.fstat(sys.stdin.fileno())
            yield status.st_dev, status.st_ino
    elif path.is_dir():  # a model, or a run with its model
        for folder in filter(Path.is_dir, (path, path / "model")):
            yield _place(folder)
            yield from (_place(file) for pattern in _READ_FROM_FOLDERS for file in folder.glob(pattern))
    elif path.exists():
        yield _place(path)
