"""A named data set as plain segments, outside training."""

from collections.abc import Iterator, Mapping, Sequence

from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.data.splits import NAMED, iter_splits
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.options import Options
from cemt.formats.scores import with_scores

SPLITS = ("train", "dev", "test")


def read_dataset(
    name: str,
    pair: str | Sequence[str] | None = None,
    *,
    split: str | None = None,
    root: StrPath | None = None,
    url: str | None = None,
    scores: Mapping[str, StrPath] | None = None,
) -> Iterator[Segment]:
    """Yield the segments of a data set that `data=` names, such as "wmt23". It is downloaded if need be.

    Args:
        pair: one language pair, a list of them, or "all".
        split: train, dev or test, in place of all three.
        root, url: a local copy of its repository, or a mirror to download from.
        scores: files of outside scores for these segments, by the name of the score.
    """
    if name not in NAMED:
        raise InputError(f"unknown data set {name!r}; choose from {', '.join(NAMED)}")
    if split not in (None, *SPLITS):
        raise InputError(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    config = DataConfig(name=name, pair=pair, root=None if root is None else str(root), url=url)
    return with_scores(_segments(config, split), f"data={name}", Options(scores=scores or {}))


def _segments(config: DataConfig, wanted: str | None) -> Iterator[Segment]:
    found = set()
    for split, segment in iter_splits(config):
        found.add(split)
        if wanted in (None, split):
            yield segment
    if wanted and wanted not in found:
        raise InputError(f"data={config.name} has no {wanted} split; it has {', '.join(sorted(found))}")
