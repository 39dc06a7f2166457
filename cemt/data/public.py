"""A public data set: its files, in the user's copy of its repository or downloaded, and the function that reads it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

import msgspec

from cemt.corpus.records import Segment, validate
from cemt.data.config import DataConfig
from cemt.data.download import Digest, checksums, fetch, sha256
from cemt.errors import InputError

Found = Iterator[tuple[str, str, Segment]]  # each segment, after its split and its origin
_T = TypeVar("_T")


@dataclass
class PublicSet:
    repository: str  # its name in checksums.txt and in the cache
    url: str  # of a pinned commit on GitHub
    pairs: Mapping[str, Sequence[str]]  # the files of each language pair; a file's name may be a pattern with *
    read: Callable[[str, list[Path]], Found]  # from a pair and its files
    digests: Mapping[str, Digest] = field(default_factory=dict)  # for files whose checksum is not that of their bytes

    def files(self, config: DataConfig) -> list[Path]:
        return [path for pair in self._chosen(config) for path in self._files(pair, config)]

    def splits(self, config: DataConfig) -> Iterator[tuple[str, Segment]]:
        """A set of several pairs gives its segments their `languages`, and pooled pairs are each a `dataset`."""
        for pair in self._chosen(config):
            source, target = pair.split("-")
            for split, origin, segment in self.read(pair, self._files(pair, config)):
                segment.origin = origin
                segment.languages = (source, target) if len(self.pairs) > 1 else None
                segment.dataset = pair if config.is_pooled() else None
                yield split, validate(segment)

    def _chosen(self, config: DataConfig) -> list[str]:
        if config.pair == "all" or (config.pair is None and len(self.pairs) == 1):
            return list(self.pairs)
        chosen = config.listed("pair")
        for pair in chosen or ["not given"]:
            if pair not in self.pairs:
                raise InputError(f"data={config.name} needs data.pair, one of {', '.join(self.pairs)}; it is {pair}")
        return chosen

    def _files(self, pair: str, config: DataConfig) -> list[Path]:
        if config.root is not None:
            return [path for name in self.pairs[pair] for path in self._in_copy(Path(config.root).expanduser(), name)]
        known = sorted(checksums(self.repository))
        names = [name for pattern in self.pairs[pair] for name in known if fnmatchcase(name, pattern)]
        return [fetch(self.repository, name, config.url or self.url, self.digests.get(name, sha256)) for name in names]

    def _in_copy(self, root: Path, name: str) -> list[Path]:
        """A copy may also hold a single file without its folders."""
        if "*" in name:
            paths = sorted(path for path in root.glob(name) if path.is_file() and not path.name.startswith("."))
        else:
            paths = [path for path in (root / name, root / Path(name).name) if path.is_file()][:1]
        if not paths:
            _, _, _, owner, repository, _, *folders = self.url.split("/")
            part = f"{'/'.join(folders)} in " if folders else ""
            raise InputError(f"{root} has no {name}; data.root is a copy of {part}the repository {owner}/{repository}")
        return paths


def table_rows(name: str, lines: Iterable[str], needed: Sequence[str]) -> Iterator[dict[str, str]]:
    """The rows under the header of a table with tabs and no quoting. A row may end after the columns `needed`."""
    rows = (line.split("\t") for line in lines)
    header = next(rows, [])
    if missing := [column for column in needed if column not in header]:
        raise InputError(f"{name}: no column {missing[0]}")
    fewest = max(map(header.index, needed)) + 1
    for number, cells in enumerate(rows, 2):
        if not fewest <= len(cells) <= len(header):
            raise InputError(f"{name}, line {number}: {len(cells)} fields under {len(header)} headings")
        yield dict(zip(header, cells, strict=False))


def decode_json(text: str | bytes, shape: type[_T], path: Path) -> _T:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None
