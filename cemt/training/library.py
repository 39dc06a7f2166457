"""`cemt.train` and `cemt.prepare`: training from Python, on configured data or on records in memory."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from cemt.corpus.records import Segment
from cemt.datasets.scaling import fit_inputs
from cemt.datasets.shards import POOL_ROWS, Shards
from cemt.datasets.splits import Split
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator, load
from cemt.files import StrPath
from cemt.models import Network
from cemt.training.config import as_overrides, resolve
from cemt.training.job import run_job
from cemt.training.run_data import RunData
from cemt.training.run_folder import RunFolder
from cemt.training.run_info import RunInfo


def train(
    config: Sequence[str] | Mapping[str, Any] | None = None,
    output: StrPath | None = None,
    *,
    train: Iterable[Segment] | None = None,
    dev: Iterable[Segment] | None = None,
    test: Iterable[Segment] | None = None,
) -> Estimator:
    """Train a model, as `cemt train` does.

    Args:
        config: overrides (["sentence=nist", "model.hidden=10"]) or a mapping ({"sentence": "nist", "seed": 1}).
        output: the run folder, which gets model/, metrics.json and TensorBoard's events. Without it nothing is kept.
            A run that it holds already is moved to its .replaced/ once the new one has succeeded.
        train: records in memory, in place of the configured data.
        dev: more of them. Without it, `data.dev_share` of train's sources is held out.
        test: and more. Without it, dev is reported.
    """
    resolved = resolve(config)
    if resolved.extraction.part is not None:
        raise InputError("extraction.part trains nothing; it is for `cemt train -m`")
    with tempfile.TemporaryDirectory() if output is None else nullcontext(output) as place:
        path = Path(place).expanduser()
        with RunFolder(path, RunInfo(as_overrides(config), resolved)).locked() as folder:
            result = run_job(resolved, folder, _given(train=train, dev=dev, test=test))
        return result.estimator or load(path, trust_code=True)  # its code is what `config` names


def prepare(
    config: Sequence[str] | Mapping[str, Any] | None = None,
    *,
    train: Iterable[Segment] | None = None,
    dev: Iterable[Segment] | None = None,
    test: Iterable[Segment] | None = None,
) -> dict[str, Split]:
    """Features and labels as torch Datasets, under "train", "dev" and any "test". It fits no model.

    It takes the arguments of `cemt.train`, and shares its cache. Train's rows are cross-fitted, and every split is
    scaled by train.

    >>> data = cemt.prepare(["features=bd"])
    >>> rows = data["train"].sentences
    >>> features, label = rows[0]
    >>> features.shape == (len(rows.columns),)
    True
    """
    data = RunData(resolve(config), _given(train=train, dev=dev, test=test))
    data.extract()
    shards = {split: Shards(found) for split, found in data.splits.items()}
    scaling = fit_inputs(shards["train"].sample(POOL_ROWS), Network.least_for_word, Network.least_for_category)
    return {split: Split(found, data.task.columns, scaling) for split, found in shards.items()}


def _given(**splits: Iterable[Segment] | None) -> dict[str, Iterable[Segment]]:
    return {split: segments for split, segments in splits.items() if segments is not None}
