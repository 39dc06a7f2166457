"""What a reader may need besides its file."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.lines import ENCODING, extension


@dataclass(frozen=True)
class Options:
    encoding: str = ENCODING
    # Files with one line for each segment, or for each translation
    source: StrPath | None = None
    references: Sequence[StrPath] = ()
    tags: StrPath | None = None
    quality: Mapping[str, StrPath] = field(default_factory=dict)
    scores: Mapping[str, StrPath] = field(default_factory=dict)
    # Settings of single formats
    systems: Sequence[StrPath] = ()
    list_size: int | None = None
    columns: Sequence[str] = ()
    languages: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    labelled: bool | None = None  # whether the segments will need their labels, where that is known

    def __post_init__(self) -> None:
        for name in ("references", "systems", "columns", "languages", "leave_out"):
            if isinstance(value := getattr(self, name), str | os.PathLike):
                raise InputError(f"{name} must be a list, such as [{os.fspath(value)!r}]")
        for name, example in (("quality", "hter"), ("scores", "comet")):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} must map names to files, such as {{'{example}': 'dev.{example}'}}")
        if self.list_size is not None and self.list_size < 1:
            raise InputError(f"the list size must be at least 1, not {self.list_size}")
        if len(self.languages) not in (0, 2):
            raise InputError(f"give two languages, source and target, not {', '.join(self.languages)}")
        if unknown := set(self.leave_out) - {"confirmed", "matches"}:
            raise InputError(f"what can be left out is confirmed and matches, not {min(unknown)!r}")

    @property
    def side_files(self) -> list[StrPath]:
        """The files that add to the segments of the main file."""
        return [*self.text_files, *self.quality.values(), *self.scores.values()]

    @property
    def text_files(self) -> list[StrPath]:
        """Those of the side files that have one line for each segment."""
        return [path for path in (self.source, *self.references, self.tags) if path is not None]


def named_files(entries: Sequence[str]) -> dict[str, str]:
    """Score files by name, from `NAME:FILE`, or from `FILE` alone, which its extension names (`dev.hter`)."""
    files: dict[str, str] = {}
    for entry in entries:
        named = re.fullmatch(r"([\w.+-]+)[:=](.+)", entry)
        name, path = named.groups() if named else (extension(entry), entry)
        if not name or name in files:
            raise InputError(f"{entry}: each score file needs a name of its own, as in da:{path}")
        files[name] = path
    return files
