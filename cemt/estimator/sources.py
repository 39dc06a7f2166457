"""Which segments a model has seen. It keeps hashes of their sources, not their text."""

from collections.abc import Mapping

import numpy as np

from cemt.corpus.records import Segment, source_key, stand_in_key
from cemt.estimator.pairs import pair_of


class KnownSources:
    """`arrays` has sorted keys: "sources" for all, "tuned" for those that only tuning saw, and "translations" for the
    first hypotheses of training records without a source. A model of format 1 knows such records `by_id`."""

    def __init__(self, arrays: Mapping[str, np.ndarray], by_id: bool) -> None:
        self.fitted, self._tuned, self._by_id = arrays["sources"], arrays["tuned"], by_id
        self.trained = np.setdiff1d(self.fitted, self._tuned, assume_unique=True)
        self._translations = arrays.get("translations", self.fitted[:0])

    def key(self, segment: Segment) -> int:
        if self._by_id and segment.source is None:
            return stand_in_key(segment.hypotheses[0].text if segment.id is None else str(segment.id))
        return source_key(segment)

    def trained_on(self, segment: Segment) -> bool:
        if segment.source is None and _has(self._translations, stand_in_key(segment.hypotheses[0].text)):
            return True  # in a job, it may lack the reference that its key came from
        return _has(self.trained, self.key(segment))

    def fitted_on(self, segment: Segment) -> bool:
        """Trained or tuned on."""
        keys = self.key(segment), self.key_in_pair(segment)
        return self.trained_on(segment) or any(_has(self._tuned, key) for key in keys)

    def key_in_pair(self, segment: Segment) -> int:
        """Tells apart one source's translations into two languages. Calibration stores these."""
        return self.key(segment) ^ (stand_in_key(pair_of(segment.languages)) if segment.languages else 0)


def _has(keys: np.ndarray, key: int) -> bool:
    place = keys.searchsorted(key)
    return bool(place < len(keys) and keys[place] == key)
