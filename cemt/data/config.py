"""The `data` group of the training configuration."""

from dataclasses import dataclass, field
from typing import Any

from cemt.errors import InputError
from cemt.formats.lines import ENCODING

SPLITS = ("train", "dev", "test")


@dataclass
class FilesConfig:
    """Names of the files in each split's folder. All but `hypotheses` have one line for each segment."""

    hypotheses: str | None = None
    source: str | None = None
    references: list[str] = field(default_factory=list)
    tags: str | None = None
    quality: list[str] = field(default_factory=list)  # NAME:FILE, or a file that its extension names
    scores: list[str] = field(default_factory=list)  # outside scores, as NAME:FILE
    systems: list[str] = field(default_factory=list)  # more systems' translations, pooled with `hypotheses`


@dataclass
class DataConfig:
    name: str = "sample"  # that of a file in conf/data
    tokenizer: str = "unicode"
    dev_share: float = 0.15  # of train's sources, where there is no dev split
    holdout: float = 0.0  # the share of train's sources that fits nothing
    folds: int | None = None  # cross-validation: the sources are dealt into this many folds,
    fold: int | None = None  # and this one is held out, counted from 0
    max_hypotheses: int | None = None  # longer lists are cut to this

    # Your own files: each split is a file, or a folder with `files` in it
    train: Any = None  # a path, or a list of them to pool
    dev: Any = None
    test: Any = None
    files: FilesConfig = field(default_factory=FilesConfig)
    format: str | None = None
    encoding: str = ENCODING
    list_size: int | None = None
    columns: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)

    # Public data sets
    pair: Any = None  # one, a list to pool, or all
    root: str | None = None  # a local copy
    url: str | None = None  # a mirror to download from
    scores: list[str] = field(default_factory=list)  # outside scores for the whole data set, as NAME:FILE

    # More text for Model 1 and the language model
    extra: list[str] = field(default_factory=list)
    extra_sources: list[str] = field(default_factory=list)  # one for each plain text file in `extra`, or none
    extra_columns: list[str] = field(default_factory=list)

    def is_pooled(self) -> bool:
        """Several pairs or files make one data set. Each segment then names its part in `dataset`."""
        given = self.pair, self.train, self.dev, self.test
        return self.pair == "all" or any(isinstance(value, list | tuple) for value in given)

    def listed(self, key: str) -> list[str]:
        """The values of a setting that may be None, one value or a list."""
        if (value := getattr(self, key)) is None:
            return []
        values = list(map(str, value if isinstance(value, list | tuple) else [value]))
        if not values or len(set(values)) < len(values):
            raise InputError(f"data.{key} must list one or more, each once, not {values}")
        return values
