"""Named data sets, split for training."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path
from types import ModuleType
from typing import Any

from cemt.corpus.records import Segment, source_key
from cemt.data import bio_mqm, critical_errors, extra, mlqe_pe, mqm_news21, mqm_ted, own_files, wmt22, wmt23, wmt24_esa
from cemt.data.config import DataConfig
from cemt.data.folds import check_folds, folded
from cemt.data.in_memory import Given, InMemory
from cemt.data.pooling import Pool, is_pooled
from cemt.data.shares import place
from cemt.errors import InputError
from cemt.formats.options import Options, named_files
from cemt.formats.scores import with_scores

logger = logging.getLogger(__name__)

SAMPLE = Path(__file__).with_name("sample")

# Each data set's module has files(config) and splits(config)
_PUBLIC: dict[str, ModuleType] = {
    "mlqe_pe": mlqe_pe,
    "critical_errors": critical_errors,
    "mqm_ted": mqm_ted,
    "mqm_news21": mqm_news21,
    "bio_mqm": bio_mqm,
    "wmt22": wmt22,
    "wmt23": wmt23,
    "wmt24_esa": wmt24_esa,
}
NAMED = ("sample", *_PUBLIC)
_SETTINGS = {  # that only these data sets may have
    ("files",): ("train", "dev", "test", "files", "format", "list_size", "columns"),
    tuple(_PUBLIC): ("pair", "root", "url"),
    NAMED: ("scores",),
}
_HALVED = ("wmt23", "wmt24_esa")  # these have dev and test alone, so training splits their dev half again


def input_files(config: DataConfig, records: Given | None = None) -> list[Path]:
    """Every file whose content decides what `iter_splits` yields, downloaded first if need be."""
    data_set, config = _resolve(config, records)
    return [*data_set.files(config), *_score_files(config).values(), *extra.files(config)]


def iter_splits(config: DataConfig, records: Given | None = None) -> Iterator[tuple[str, Segment]]:
    """Each segment with its split. "train", "dev", "holdout" and "test" may be interleaved; "extra" comes last.

    `records` take the place of the configured data set.
    """
    data_set, config = _resolve(config, records)
    dev_share = _dev_share(config)
    sources = set()
    for split, segment in _with_scores(data_set.splits(config), config):
        if split == "dev" and config.name in _HALVED:
            split = "train"
        if split == "train" and (dev_share or config.holdout):
            at = place(segment)
            split = "dev" if at < dev_share else "holdout" if at >= 1 - config.holdout else "train"
        split = folded(split, segment, config, _has_test(config))
        if config.max_hypotheses is not None:
            del segment.hypotheses[config.max_hypotheses :]
        if config.extra:
            sources.add(source_key(segment))
        yield split, segment

    kept = dropped = 0
    for segment in extra.read(config):
        if segment.source is not None and source_key(segment) in sources:
            dropped += 1
        else:
            kept += 1
            yield "extra", segment
    if config.extra:
        logger.info(f"extra text: {kept:,} segments kept; {dropped:,} dropped that repeat a source of the data")


def _score_files(config: DataConfig) -> dict[str, Path]:
    return {name: own_files.existing(path, "data.scores") for name, path in named_files(config.scores).items()}


def _with_scores(found: Iterator[tuple[str, Segment]], config: DataConfig) -> Iterator[tuple[str, Segment]]:
    splits, segments = tee(found)
    options = Options(encoding=config.encoding, scores=_score_files(config))
    for segment in with_scores((segment for _, segment in segments), f"data={config.name}", options):
        yield next(splits)[0], segment


def _has_test(config: DataConfig) -> bool:
    return config.name not in ("files", "critical_errors") or config.test is not None


def _dev_share(config: DataConfig) -> float:
    has_dev = config.name not in ("files", *_HALVED) or config.dev is not None
    return 0.0 if has_dev or (config.folds is not None and _has_test(config)) else config.dev_share


def _resolve(config: DataConfig, records: Given | None) -> tuple[Any, DataConfig]:
    """Check the settings, and find the module that reads the data set."""
    if records:
        on_disk = config.name not in ("sample", "files") or config.train or config.dev or config.test
        if on_disk or "train" not in records:
            raise InputError("records in memory take the place of all the data: give train=, and no data set or files")
        places: dict[str, Any] = dict.fromkeys(records, "in memory")
        config = replace(config, name="files", **places)
    if config.name not in ("files", *NAMED):
        raise InputError(f"unknown data set {config.name!r}; choose from files, {', '.join(NAMED)}")
    data_set = _PUBLIC.get(config.name, own_files)
    for names, keys in _SETTINGS.items():
        for key in keys:
            if config.name not in names and getattr(config, key) != getattr(DataConfig(), key):
                instead = "; use data.files.scores" if key == "scores" else ""
                raise InputError(
                    f"data.{key} is a setting of data={names[0]}, but this run has data={config.name}{instead}"
                )
    check_folds(config)
    if not 0 < config.dev_share < 1:
        raise InputError(f"data.dev_share must lie between 0 and 1, not {config.dev_share}")
    if not 0 <= config.holdout < 1 - _dev_share(config):
        raise InputError(f"data.holdout must be at least 0 and below {1 - _dev_share(config):g}, not {config.holdout}")
    if config.max_hypotheses is not None and config.max_hypotheses < 1:
        raise InputError(f"data.max_hypotheses must be at least 1, not {config.max_hypotheses}")
    if config.name == "files" and config.train is None:
        raise InputError("data=files needs data.train, a file or a folder")
    if config.name == "sample":
        train, dev, test = (str(SAMPLE / f"{split}.jsonl.gz") for split in ("train", "dev", "test"))
        config = replace(config, train=train, dev=dev, test=test)
    if records or is_pooled(config):
        return InMemory(records) if records else Pool(data_set), config
    places = {key: str(at) for key in ("train", "dev", "test", "pair") if (at := getattr(config, key)) is not None}
    return data_set, replace(config, **places)
