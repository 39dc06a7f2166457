"""The trained whole: segments in, probabilities out."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.profile import check_provides
from cemt.corpus.records import Segment, validate
from cemt.datasets.batch import Batch, as_rows
from cemt.errors import InputError
from cemt.estimator.manifest import Manifest
from cemt.estimator.results import Result, results
from cemt.features.catalogue import catalogue
from cemt.features.feature import Context, Feature
from cemt.features.matrix import columns
from cemt.files import StrPath
from cemt.labels.nist import Nist
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.summary import summarize
from cemt.models.team import Team
from cemt.resources.bundle import Resources

logger = logging.getLogger(__name__)

_CHUNK_SIZE = 100_000  # characters scored at once
_LIST_SIZE_FACTOR = 4  # lists this many times longer or shorter than in training get a warning


class Scored(NamedTuple):
    """One chunk on its way through the model."""

    segments: list[Segment]
    chunk: Chunk
    batch: Batch
    outputs: dict[str, np.ndarray]


class Estimator:
    """Made by `cemt.train` or `cemt.load`."""

    def __init__(self, manifest: Manifest, resources: Resources, team: Team, arrays: Mapping[str, np.ndarray]) -> None:
        self._manifest, self._resources, self._team = manifest, resources, team
        self._arrays = dict(arrays)  # what is known of the training data, such as "sources"
        self._features = _features(manifest)

    def score(self, segments: Iterable[Segment], *, top: int | None = None) -> Iterator[Result]:
        """One result a segment, in order, as they are read. `top` limits the hypotheses returned, not those seen."""
        if top is not None and top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        for scored in self._run(segments):
            for result in self._results(scored):
                result.hypotheses = result.hypotheses[:top]
                yield result

    def evaluate(self, segments: Iterable[Segment], *, resamples: int = 1000) -> dict[str, dict[str, Any]]:
        """Each level's metrics against the segments' references or human labels, at the thresholds tuned on dev."""
        levels = self._manifest.levels
        outcomes = self._outcomes(self._run(segments))
        return {level: summarize(its, levels[level].thresholds, resamples=resamples) for level, its in outcomes.items()}

    def save(self, path: StrPath) -> None:
        """Write the model folder. It appears whole or not at all."""
        from cemt.estimator.folder import save

        save(self, path)

    def _run(self, segments: Iterable[Segment]) -> Iterator[Scored]:
        manifest, sizes = self._manifest, _ListSizes(self._manifest)
        for run in runs(_checked(segments, manifest.requires), _CHUNK_SIZE):
            chunk = Chunk(run, manifest.tokenizer)
            batch = self._batch(chunk)
            sizes.add(chunk)
            yield Scored(run, chunk, batch, {level: t.numpy() for level, t in self._team.predict(batch).items()})
        sizes.check()

    def _batch(self, chunk: Chunk) -> Batch:
        context, features = Context(chunk, self._resources, self._manifest.met), self._features
        hypotheses, words = len(chunk.target), chunk.target.size
        return Batch(
            sentence=as_rows(columns(features, context, "sentence"), hypotheses, np.float32),
            word=as_rows(columns(features, context, "word"), words, np.float32),
            lengths=torch.from_numpy(chunk.target.lengths),
            words=torch.from_numpy(chunk.target.keys),
            categories=as_rows(columns(features, context, "word", categorical=True), words, np.int64),
            weights=torch.ones(hypotheses),
            sources=torch.from_numpy(chunk.lists.spread(chunk.source_keys)),
        )

    def _results(self, scored: Scored) -> Iterator[Result]:
        judge, untranslated = self._manifest.judged, scored.chunk.untranslated
        return results(scored.chunk, {level: judge(level, its, untranslated) for level, its in scored.outputs.items()})

    @cached_property
    def _nist(self) -> Nist | None:
        return Nist(self._resources.arrays) if self._manifest.sentence.measure == "nist" else None

    def _labels(self, level: str, scored: Scored) -> np.ndarray:
        if level == "sentence":
            return self._manifest.sentence.values(scored.chunk, scored.segments, self._nist)
        return self._manifest.word.values(scored.chunk, scored.segments)

    def _outcomes(self, chunks: Iterable[Scored]) -> dict[str, Outcomes]:
        parts: dict[str, list[Outcomes]] = {level: [] for level in self._manifest.levels}
        for scored in chunks:
            for level, its in parts.items():
                labels = self._labels(level, scored)
                its.append(self._manifest.outcomes(level, scored.outputs[level], scored.chunk.layout(), labels))
        if not all(parts.values()):
            raise InputError("the input has no segments")
        return {level: Outcomes.join(its) for level, its in parts.items()}


def _features(manifest: Manifest) -> list[Feature]:
    known = {feature.name: feature for feature in catalogue(manifest.outside_scores, manifest.extra_features)}
    for name, version in manifest.features.items():
        if name not in known or known[name].version != version:
            found = f"version {known[name].version}" if name in known else "none"
            raise InputError(f"the model is trained with version {version} of the feature {name}; installed is {found}")
    return [known[name] for name in manifest.features]


def _checked(segments: Iterable[Segment], needs: list[str]) -> Iterator[Segment]:
    if isinstance(segments, str | os.PathLike | Segment):
        raise InputError(f"expected segments, as cemt.read yields them, not one {type(segments).__name__}")
    for segment in segments:
        if not isinstance(segment, Segment):
            raise InputError(f"expected Segment records, as cemt.read yields them, not {type(segment).__name__}")
        check_provides(validate(segment), needs)
        yield segment


class _ListSizes:
    """Features of a list mean something else in a list of another size."""

    def __init__(self, manifest: Manifest) -> None:
        self._trained = manifest.list_size if "list" in manifest.requires else None
        self._lists = self._hypotheses = 0

    def add(self, chunk: Chunk) -> None:
        self._lists += len(chunk.lists)
        self._hypotheses += chunk.lists.size

    def check(self) -> None:
        if self._trained is None or not self._lists:
            return
        mean = self._hypotheses / self._lists
        if max(mean / self._trained, self._trained / mean) >= _LIST_SIZE_FACTOR or (mean == 1 and self._trained >= 2):
            logger.warning(
                f"these lists have {mean:.3g} hypotheses on average, and the model was trained on lists of"
                f" {self._trained:.3g}; its probabilities may be off"
            )
