"""What a measure counts in the training data, as NIST does, kept like any other resource."""

from typing import Any

from cemt.labels.config import Labels
from cemt.labels.measures import Examples
from cemt.resources.resource import Arrays, Resource, Resources, TrainingData


class MeasureCounts(Resource):
    cross_fitted = False

    def __init__(self, labels: Labels) -> None:
        self.name, self.labels, self._labels = f"{labels.level}_measure", labels.level, labels

    @property
    def learned(self) -> bool:
        return self._labels.definition.fit is not None

    def fit(self, data: TrainingData) -> Arrays:
        fit = self._labels.definition.fit
        assert fit is not None
        return fit(Examples(data.chunk, data.segments, self._labels))

    def load(self, arrays: Arrays, resources: Resources) -> Any:
        return self._labels.definition.load(arrays) if self.learned else None
