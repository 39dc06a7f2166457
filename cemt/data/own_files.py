"""A data set made of the user's own files."""

from collections.abc import Iterator
from pathlib import Path

from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.options import Options, named_files
from cemt.formats.reading import input_files, read_with


def files(config: DataConfig) -> list[Path]:
    inputs = _inputs(config).values()
    return [Path(file) for path, options in inputs for file in _files(path, options, config.format)]


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    for split, (path, options) in _inputs(config).items():
        empty = True
        for segment in read_with(path, config.format, options):
            empty = False
            yield split, segment
        if empty:
            raise InputError(f"{path}: no segments for data.{split}")


def existing(path: str | Path, key: str) -> Path:
    """The path of a file that training reads. It is read more than once, so a pipe will not do."""
    found = Path(path).expanduser()
    if not found.is_file():
        cause = "not a regular file" if found.exists() or path == "-" else "no such file"
        raise InputError(f"{found}: {cause} ({key})")
    return found


def _files(path: Path, options: Options, format: str | None) -> Iterator[StrPath]:
    """Those that a split is read from."""
    for place in (path, *options.systems, *options.side_files):
        yield from (file.path for file in input_files(place, format))


def _inputs(config: DataConfig) -> dict[str, tuple[Path, Options]]:
    given = {"train": config.train, "dev": config.dev, "test": config.test}
    places = {split: Path(path).expanduser() for split, path in given.items() if path is not None}
    inputs = {split: _input(config, split, place, alone=len(places) == 1) for split, place in places.items()}
    owners: dict[Path, Path] = {}
    for path, options in inputs.values():
        for file in (*options.side_files, *options.systems):
            if (other := owners.setdefault(Path(file).resolve(), path)).resolve() != path.resolve():
                raise InputError(f"{file} cannot belong to both {other} and {path}; give each split its own folder")
    return inputs


def _input(config: DataConfig, split: str, place: Path, alone: bool) -> tuple[Path, Options]:
    """A split's translations, which are a file or a folder of files, and its options.

    `data.files` lie in the split's folder if `hypotheses` is among them. Else they lie beside the split or, if it is
    the only one, may be paths from here.
    """
    names = config.files
    holds_files = place.is_dir() and names.hypotheses is not None

    def find(name: str) -> Path:
        path = Path(name).expanduser()
        if holds_files or not (alone and path.exists()):
            path = (place if holds_files else place.parent) / path
        return path if path.is_dir() else existing(path, "data.files")

    line_parallel = [names.source, names.tags, *names.quality, *names.scores, *names.systems]
    if not place.is_dir():
        main = existing(place, f"data.{split}")
    elif names.hypotheses is not None:
        main = find(names.hypotheses)
    elif any(line_parallel) or any((place / name).is_file() for name in names.references):
        raise InputError(f"data.{split}={place} is a folder; name the translations in it with data.files.hypotheses")
    else:
        main = place
    return main, Options(
        encoding=config.encoding,
        source=None if names.source is None else find(names.source),
        references=[find(name) for name in names.references],
        tags=None if names.tags is None else find(names.tags),
        quality={measure: find(name) for measure, name in named_files(names.quality).items()},
        scores={score: find(name) for score, name in named_files(names.scores).items()},
        systems=[find(name) for name in names.systems],
        list_size=config.list_size,
        columns=config.columns,
        languages=config.languages,
        labelled=True,
    )
