"""A data set made of the user's own files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cemt.corpus.records import Segment
from cemt.data.config import SPLITS, DataConfig
from cemt.errors import InputError
from cemt.formats.inputs import Options, named_files
from cemt.formats.reading import input_files, read_with


class _Input(NamedTuple):
    split: str
    dataset: str | None  # its name, where several are pooled
    path: Path  # of the translations: a file, or a folder of files
    options: Options


def files(config: DataConfig) -> list[Path]:
    """No file may serve two inputs, but for the translations of splits that are not pooled."""
    found: list[Path] = []
    owners: dict[Path, Path] = {}
    for _, _, path, options in _inputs(config):
        for place in (path, *options.systems, *options.side_files):
            paths = [Path(file.path) for file in input_files(place, config.format)]
            for file in paths if place is not path or config.is_pooled() else ():
                if (other := owners.setdefault(file.resolve(), path)) != path:
                    raise InputError(f"{file} cannot belong to both {other} and {path}; give each split its own folder")
            found += paths
    return found


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    for split, dataset, path, options in _inputs(config):
        segment = None
        for segment in read_with(path, config.format, options):
            segment.dataset = segment.dataset or dataset
            yield split, segment
        if segment is None:
            raise InputError(f"{path}: no segments for data.{split}")


def existing(path: str | Path, key: str) -> Path:
    """The path of a file that training reads. It is read more than once, so a pipe will not do."""
    found = Path(path).expanduser()
    if not found.is_file():
        cause = "not a regular file" if found.exists() or path == "-" else "no such file"
        raise InputError(f"{found}: {cause} ({key})")
    return found


def _inputs(config: DataConfig) -> list[_Input]:
    alone = config.is_pooled() or (config.dev is None and config.test is None)
    return [
        _Input(split, dataset, *_locate(config, split, Path(place).expanduser(), alone))
        for split in SPLITS
        for place, dataset in zip(config.listed(split), _dataset_names(config, split), strict=True)
    ]


def _dataset_names(config: DataConfig, split: str) -> Sequence[str | None]:
    """The files' names without their extensions, or their whole paths where those are alike.

    A list as long as train's takes train's names, in order. One file beside several belongs to none of them.
    """
    paths, trained = config.listed(split), config.listed("train")
    if not config.is_pooled() or len(paths) == 1 != len(trained):
        return [None] * len(paths)
    named = trained if len(paths) == len(trained) else paths
    stems = [Path(path).name.partition(".")[0] for path in named]
    counts = Counter(stems)
    return [stem if stem and counts[stem] == 1 else path for stem, path in zip(stems, named, strict=True)]


def _locate(config: DataConfig, split: str, place: Path, alone: bool) -> tuple[Path, Options]:
    """An input's translations and its options.

    `data.files` lie in the split's folder if `hypotheses` is among them. Else they lie beside the split or, if it is
    the only one or pooled, may be paths from here.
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
