"""The data sets that `data=` names: split for training, or as plain segments."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Any

from cemt.corpus.records import Segment, source_key
from cemt.data import extra, in_memory, own_files
from cemt.data.config import SPLITS, DataConfig
from cemt.data.in_memory import Given
from cemt.data.mlqe_pe import CRITICAL_ERRORS, MLQE_PE
from cemt.data.mqm import BIO_MQM, MQM_NEWS21, MQM_TED
from cemt.data.shares import check_shares, split_for_training
from cemt.data.wmt import WMT22, WMT23, WMT24_ESA
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Options, named_files
from cemt.formats.parallel import with_scores

logger = logging.getLogger(__name__)

SAMPLE = Path(__file__).with_name("sample")
PUBLIC = {
    "mlqe_pe": MLQE_PE,
    "critical_errors": CRITICAL_ERRORS,
    "mqm_ted": MQM_TED,
    "mqm_news21": MQM_NEWS21,
    "bio_mqm": BIO_MQM,
    "wmt22": WMT22,
    "wmt23": WMT23,
    "wmt24_esa": WMT24_ESA,
}
_NAMED = ("sample", *PUBLIC)
_SETTINGS = {  # that only these data sets may have
    ("files",): (*SPLITS, "files", "format", "list_size", "columns"),
    tuple(PUBLIC): ("pair", "root", "url"),
    _NAMED: ("scores",),
}


def input_files(config: DataConfig, records: Given | None = None) -> list[Path]:
    """Every file whose content decides what `iter_splits` yields, downloaded first if need be."""
    config = _checked(config, records)
    files = [] if records else _data_set(config).files(config)
    return [*files, *_score_files(config).values(), *extra.files(config)]


def iter_splits(config: DataConfig, records: Given | None = None) -> Iterator[tuple[str, Segment]]:
    """Each segment with its split. "train", "dev", "holdout" and "test" may be interleaved; "extra" comes last.

    `records` take the place of the configured data set.
    """
    config = _checked(config, records)
    found = in_memory.splits(records) if records else _data_set(config).splits(config)
    sources = set()
    for given_split, segment in _with_scores(found, config):
        split = split_for_training(given_split, segment, config)
        if config.max_hypotheses is not None:
            del segment.hypotheses[config.max_hypotheses :]
        if config.extra:
            sources.add(source_key(segment))
        yield split, segment
    for segment in extra.read(config, sources):
        yield "extra", segment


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
    if name not in _NAMED:
        raise InputError(f"unknown data set {name!r}; choose from {', '.join(_NAMED)}")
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


def _data_set(config: DataConfig) -> Any:
    """A `PublicSet`, or the module `own_files`, which has the same `files` and `splits`."""
    return PUBLIC.get(config.name, own_files)


def _score_files(config: DataConfig) -> dict[str, Path]:
    return {name: own_files.existing(path, "data.scores") for name, path in named_files(config.scores).items()}


def _with_scores(found: Iterator[tuple[str, Segment]], config: DataConfig) -> Iterator[tuple[str, Segment]]:
    splits, segments = tee(found)
    options = Options(encoding=config.encoding, scores=_score_files(config))
    for segment in with_scores((segment for _, segment in segments), f"data={config.name}", options):
        yield next(splits)[0], segment


def _checked(config: DataConfig, records: Given | None = None) -> DataConfig:
    """The settings once they are checked, with the places of the splits of the sample or of `records`."""
    if records:
        on_disk = config.name not in ("sample", "files") or config.train or config.dev or config.test
        if on_disk or "train" not in records:
            raise InputError("records in memory take the place of all the data: give train=, and no data set or files")
        places: dict[str, Any] = dict.fromkeys(records, "in memory")
        config = replace(config, name="files", **places)
    if config.name not in ("files", *_NAMED):
        raise InputError(f"unknown data set {config.name!r}; choose from files, {', '.join(_NAMED)}")
    for names, keys in _SETTINGS.items():
        for key in keys:
            if config.name not in names and getattr(config, key) != getattr(DataConfig(), key):
                instead = "; use data.files.scores" if key == "scores" else ""
                raise InputError(
                    f"data.{key} is a setting of data={names[0]}, but this run has data={config.name}{instead}"
                )
    check_shares(config)
    if config.max_hypotheses is not None and config.max_hypotheses < 1:
        raise InputError(f"data.max_hypotheses must be at least 1, not {config.max_hypotheses}")
    if config.name == "files" and config.train is None:
        raise InputError("data=files needs data.train, a file or a folder")
    if config.name == "sample":
        train, dev, test = (str(SAMPLE / f"{split}.jsonl.gz") for split in ("train", "dev", "test"))
        config = replace(config, train=train, dev=dev, test=test)
    return config
