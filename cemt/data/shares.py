"""Which split a source falls in: the shares for dev and the holdout, and the folds of cross-validation."""

import xxhash

from cemt.corpus.records import Segment, source_key
from cemt.data.config import DataConfig
from cemt.errors import InputError

_FOLD_SEED = 1  # folds are independent of the dev share, the holdout and the folds of cross-fitting
_HALVED = ("wmt23", "wmt24_esa")  # these have dev and test alone, so training splits their dev half again


def place(segment: Segment, seed: int = 0) -> float:
    """A number in [0, 1) that the source alone decides, independent of its fold and of its place under other seeds."""
    return (xxhash.xxh3_64_intdigest(source_key(segment).to_bytes(8, "little"), seed) >> 11) / 2**53


def place_of_name(name: str) -> float:
    """A number in [0, 1) that a document's name alone decides."""
    return (xxhash.xxh3_64_intdigest(name.encode()) >> 11) / 2**53


def split_for_training(split: str, segment: Segment, config: DataConfig) -> str:
    """The split of a segment that its data set puts in `split`.

    For cross-validation, train and dev are dealt together. The run's fold is its dev, beside a test split that stays as
    it is. Data without one gets the fold as its test split, so that no source is measured by a model that it tuned.
    """
    if split == "dev" and config.name in _HALVED:
        split = "train"
    dev_share = _dev_share(config)
    if split == "train" and (dev_share or config.holdout):
        at = place(segment)
        split = "dev" if at < dev_share else "holdout" if at >= 1 - config.holdout else "train"
    if config.folds is None or split not in ("train", "dev"):
        return split
    held_out = int(place(segment, _FOLD_SEED) * config.folds) == config.fold
    if _has_test(config):
        return "dev" if held_out else "train"
    return "test" if held_out else split


def _has_test(config: DataConfig) -> bool:
    return config.name not in ("files", "critical_errors") or config.test is not None


def _dev_share(config: DataConfig) -> float:
    has_dev = config.name not in ("files", *_HALVED) or config.dev is not None
    return 0.0 if has_dev or (config.folds is not None and _has_test(config)) else config.dev_share


def check_shares(config: DataConfig) -> None:
    if config.folds is None:
        if config.fold is not None:
            raise InputError("data.fold needs data.folds, the number of folds")
    elif config.folds < 2:
        raise InputError(f"data.folds must be at least 2, not {config.folds}")
    elif config.fold is None:
        raise InputError(f"data.folds needs data.fold; to run every fold, add -m 'data.fold=range({config.folds})'")
    elif not 0 <= config.fold < config.folds:
        raise InputError(f"data.fold counts from 0 and must be below data.folds, {config.folds}, not {config.fold}")
    if not 0 < config.dev_share < 1:
        raise InputError(f"data.dev_share must lie between 0 and 1, not {config.dev_share}")
    if not 0 <= config.holdout < 1 - _dev_share(config):
        raise InputError(f"data.holdout must be at least 0 and below {1 - _dev_share(config):g}, not {config.holdout}")
