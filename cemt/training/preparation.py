"""`cemt.prepare`: a run's features and labels, for a training loop of the user's own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cemt.corpus.records import Segment
from cemt.datasets.scaling import fit_inputs
from cemt.datasets.shards import POOL_ROWS, Shards
from cemt.datasets.splits import Split
from cemt.models import Network
from cemt.training.config import resolve
from cemt.training.run_data import RunData


def given(**splits: Iterable[Segment] | None) -> dict[str, Iterable[Segment]]:
    return {split: segments for split, segments in splits.items() if segments is not None}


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
    data = RunData(resolve(config), given(train=train, dev=dev, test=test))
    data.extract()
    shards = {split: Shards(found) for split, found in data.splits.items()}
    scaling = fit_inputs(shards["train"].sample(POOL_ROWS), Network.least_for_word, Network.least_for_category)
    return {split: Split(found, data.task.columns, scaling) for split, found in shards.items()}
