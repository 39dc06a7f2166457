"""The trained whole: segments in, probabilities out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from msgspec.structs import replace

from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.composed import text_arrays
from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import check_provides
from cemt.corpus.records import Segment, checked
from cemt.corpus.tokens import tokenizer
from cemt.datasets.batch import Batch, assemble
from cemt.datasets.texts import Texts
from cemt.detector.detector import Detector
from cemt.errors import InputError
from cemt.estimator import folder
from cemt.estimator.drift import DriftMonitor
from cemt.estimator.explanations import Explainer, overriding_reasons
from cemt.estimator.feature_table import FeatureTable, feature_table
from cemt.estimator.manifest import Manifest
from cemt.estimator.oversized import measurable, scorable
from cemt.estimator.pairs import pair_of
from cemt.estimator.results import Result, ScoredHypothesis, by_confidence, results
from cemt.estimator.scored import Scored
from cemt.estimator.sources import KnownSources
from cemt.estimator.spans import span_counts
from cemt.estimator.tuning import level_metrics
from cemt.features.catalogue import catalogue
from cemt.features.feature import Context, Feature
from cemt.features.matrix import columns
from cemt.files import StrPath
from cemt.metrics.outcomes import Outcomes
from cemt.models.predictor import Predictor
from cemt.resources import Resources
from cemt.resources.embeddings import ENCODER
from cemt.resources.measure_counts import MeasureCounts

_CHUNK_SIZE = 100_000  # characters scored at once


class Estimator:
    """A trained model, made by `cemt.train` or `cemt.load`.

    Attributes:
        metrics: what the run's metrics.json holds, as in `metrics["sentence"]["test"]["iroc"]`.
        features: those that it computes.
        predictor: its models: `predictor.serving("word")` is the Model of that level.
        resources: what its features consult.
        detector: rejects what is no translation of its source; None if the model has none.
        sources: says which segments it was trained or tuned on.
        manifest: what model.json holds.
        dataset: of pooled data sets, the one whose calibration serves segments that name none.
    """

    def __init__(
        self, manifest: Manifest, resources: Resources, predictor: Predictor, arrays: Mapping[str, np.ndarray]
    ) -> None:
        self.manifest, self.resources, self.predictor = manifest, resources, predictor
        self._arrays = dict(arrays)  # what is known of the training data, such as "sources"
        self.detector, self.sources = (
            Detector.from_model_arrays(arrays),
            KnownSources(arrays, by_id=manifest.trained_in == 1),
        )
        self.features = _features(manifest)
        self.dataset: str | None = None
        self.metrics: dict[str, Any] = {level: each.metrics for level, each in manifest.levels.items() if each.metrics}
        self.metrics["reported"] = "test" if all("test" in splits for splits in self.metrics.values()) else "dev"

    def score(
        self,
        segments: Iterable[Segment],
        *,
        top: int | None = None,
        rerank: bool = False,
        explain: bool = False,
        watch: DriftMonitor | None = None,
    ) -> Iterator[Result]:
        """One result a segment, in order, as they are read.

        Args:
            top: limits the hypotheses that are returned, not those that features see.
            rerank: orders each list by confidence, before `top` applies.
            explain: gives each score the features that moved it most.
            watch: from `watch()`, to collect what is unfamiliar over several calls, in place of a warning after each.
        """
        if top is not None and top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        if rerank:
            self.manifest.need_sentences("reranking")
        for scored in self.run(segments, watch):
            found = list(self.results(scored))
            kept = [_arrange(result, top, rerank) for result in found]
            if explain:
                rows = np.concatenate(
                    [start + np.array(places) for start, places in zip(scored.chunk.lists.starts, kept, strict=True)]
                )
                self._explain([h for result in found for h in result.hypotheses], scored, rows)
            yield from found

    def evaluate(self, segments: Iterable[Segment], *, resamples: int = 1000) -> dict[str, dict[str, Any]]:
        """Each level's metrics against the segments' references or human labels, at the thresholds tuned on dev."""
        levels = self.manifest.levels
        outcomes = self.outcomes(self.run(measurable(segments, tokenizer(self.manifest.tokenizer))))
        return {level: level_metrics(levels[level], rows, resamples) for level, rows in outcomes.items()}

    def feature_table(self, segments: Iterable[Segment], level: str = "sentence") -> FeatureTable:
        """The features that the model computes for these segments, with their names."""
        if level not in self.predictor.levels:
            raise InputError(f"the model reads no {level} features; its levels are {', '.join(self.predictor.levels)}")
        chunks = map(self._chunk, runs(checked(segments), _CHUNK_SIZE))
        return feature_table(level, self.manifest.task.columns[level], ((c, self._batch(c, [level])) for c in chunks))

    def save(self, path: StrPath) -> None:
        """Write the model folder. It appears whole or not at all."""
        folder.write(path, self._contents())

    def _contents(self) -> folder.Contents:
        return folder.Contents(self.manifest, self.predictor.state(), self.resources.arrays, self._arrays)

    @property
    def fingerprint(self) -> str:
        """Tells this model from any other, also from itself after `cemt.calibrate`. A cut is tied to it."""
        self.manifest.fingerprint = self.manifest.fingerprint or folder.fingerprint(self._contents())
        return self.manifest.fingerprint

    @property
    def fitted_sources(self) -> np.ndarray:
        """The sorted keys of the sources that the model was trained or tuned on."""
        return self.sources.fitted

    @property
    def trained_sources(self) -> np.ndarray:
        """Those of `fitted_sources` that it was trained on."""
        return self.sources.trained

    def retuned(self, manifest: Manifest, sources: np.ndarray, detector: Detector | None = None) -> "Estimator":
        """The same model under another manifest, whose calibration was fitted on these sources."""
        tuned = np.union1d(self._arrays["tuned"], sources)
        arrays = self._arrays | {"sources": np.union1d(self.fitted_sources, tuned), "tuned": tuned}
        arrays |= detector.to_model_arrays() if detector else {}
        return Estimator(replace(manifest, fingerprint=""), self.resources, self.predictor, arrays)

    def watch(self) -> DriftMonitor:
        """Give it to several calls of `score`, and its `messages()` say if their input as a whole was unfamiliar."""
        manifest = self.manifest
        return DriftMonitor(manifest.norms, manifest.requires, manifest.list_size, manifest.resources.get("encoder"))

    def run(self, segments: Iterable[Segment], watch: DriftMonitor | None = None) -> Iterator[Scored]:
        """The model's raw outputs, a chunk of segments at a time. Without a `watch`, it warns at the end."""
        watching, tokenize = watch or self.watch(), tokenizer(self.manifest.tokenizer)
        for run in runs(checked(segments), _CHUNK_SIZE):
            stand_ins, causes = zip(*(scorable(segment, tokenize) for segment in run), strict=True)
            chunk = self._chunk(stand_ins)
            batch = self._batch(chunk, self.predictor.levels)
            outputs = {level: tensor.numpy() for level, tensor in self.predictor.predict(batch).items()}
            seen = np.array([self.sources.trained_on(segment) for segment in run])
            watching.add(chunk, int(seen.sum()))
            seen &= self.manifest.trained_in > 1  # the output of earlier models stays as it was
            damage = self.detector(stand_ins) if self.detector else None
            yield Scored(run, chunk, batch, outputs, list(chain(*causes)), seen, damage)
        if watch is None:
            watching.warn()

    def _chunk(self, segments: Sequence[Segment]) -> Chunk:
        for segment in segments:
            check_provides(segment, self.manifest.requires)
        return Chunk(segments, self.manifest.tokenizer)

    def _batch(self, chunk: Chunk, levels: Sequence[str]) -> Batch:
        context = Context(chunk, self.resources, self.manifest.provided)
        layout = chunk.layout() | {"words": chunk.target.keys}
        fields = assemble(layout.__getitem__, lambda *kind: columns(self.features, context, *kind).T.copy(), levels)
        fields |= {"weights": torch.ones(len(chunk.target)), "lists": torch.from_numpy(chunk.lists.owner)}
        encoder = self.resources[ENCODER] if self.predictor.reads_pieces else None
        return Batch(**fields, texts=Texts.of(encoder, text_arrays(chunk)) if self.predictor.reads_text else None)

    def layout(self, chunk: Chunk) -> dict[str, np.ndarray]:
        """The chunk's layout, with each hypothesis's place among the model's data sets, and its language pair."""
        pairs = np.array([pair_of(segment.languages) for segment in chunk.segments])
        return chunk.layout(self.manifest.datasets, self.dataset) | {"pair": chunk.lists.spread(pairs)}

    def results(self, scored: Scored) -> Iterator[Result]:
        """One for each segment of a chunk from `run`."""
        layout, outputs = self.layout(scored.chunk) | scored.doubts(), scored.outputs.items()
        interpreted = {level: self.manifest.interpret(level, raw, layout) for level, raw in outputs}
        return results(scored, interpreted, self.manifest.levels)

    def _explain(self, hypotheses: list[ScoredHypothesis], scored: Scored, rows: np.ndarray) -> None:
        """`rows` says where the hypotheses stand in the chunk."""
        explainer = Explainer(self.predictor, self.manifest.levels, self.features, self._arrays)
        for level, reasons in explainer(scored.batch, rows).items():
            field = LEVELS[level].output
            explained = [word for h in hypotheses for word in getattr(h, field)] if field else hypotheses
            for row, found in zip(explained, reasons, strict=True):
                row.explanation = found
        margins = scored.damage.margin[rows] if scored.damage else np.zeros(len(rows))
        for hypothesis, empty, margin in zip(hypotheses, scored.chunk.untranslated[rows], margins, strict=True):
            if hypothesis.explanation is not None:
                hypothesis.explanation = overriding_reasons(hypothesis, empty, margin)

    def labels(self, level: str, chunk: Chunk, segments: Sequence[Segment]) -> np.ndarray:
        """What the model means by correct, for a chunk of these segments: the measure's value for each row."""
        labels = self.manifest.labels(level)
        return labels.values(chunk, list(segments), self.resources[MeasureCounts(labels)])

    def outcomes(self, chunks: Iterable[Scored], levels: Iterable[str] | None = None) -> dict[str, Outcomes]:
        """For each level, the scores of the chunks from `run` beside their labels."""
        parts: dict[str, list[Outcomes]] = {level: [] for level in levels or self.manifest.levels}
        for scored in chunks:
            layout = self.layout(scored.chunk) | scored.doubts()
            for level, found in parts.items():
                labels = self.labels(level, scored.chunk, scored.segments)
                spans = span_counts(self.manifest, level, scored.chunk, scored.segments, scored.outputs[level], layout)
                found.append(self.manifest.outcomes(level, scored.outputs[level], layout, labels, spans))
        if not all(parts.values()):
            raise InputError("the input has no segments")
        return {level: Outcomes.join(found) for level, found in parts.items()}


def load(path: StrPath, *, trust_code: bool = False, device: str = "auto", dataset: str | None = None) -> Estimator:
    """Open a model folder, the run folder that holds one, or "multilingual", the ready-made model.

    A model in a folder of that name wins.

    Args:
        trust_code: allows it to import the classes from outside cemt that it names.
        device: for a pretrained encoder.
        dataset: for a model of pooled data sets, the one whose calibration serves segments that name none.
    """
    manifest, weights, arrays, training = folder.read(path, trust_code)
    if dataset not in (None, *manifest.datasets):
        raise InputError(f"the model has no data set {dataset!r}; it has {', '.join(manifest.datasets) or 'no pool'}")
    predictor = Predictor({level: trained.model for level, trained in manifest.levels.items()}, manifest.task, device)
    predictor.restore(weights)
    estimator = Estimator(manifest, Resources(manifest.resources, arrays, device), predictor, training)
    estimator.dataset = dataset
    estimator.metrics = _run_metrics(folder.find(path).parent / "metrics.json", estimator.metrics)
    return estimator


def _run_metrics(path: Path, own: dict[str, Any]) -> dict[str, Any]:
    """A run's metrics.json has more than its model keeps. It counts if it is about this model."""
    with suppress(OSError, msgspec.DecodeError):
        stored = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if all(stored.get(key) == own[key] for key in own):
            return stored
    return own


def _arrange(result: Result, top: int | None, rerank: bool) -> Sequence[int]:
    """Order and cut the result's list, and return the places that its hypotheses had."""
    if not rerank:
        result.hypotheses = result.hypotheses[:top]
        return range(len(result.hypotheses))
    kept = by_confidence(result.hypotheses)[:top]
    result.hypotheses = [replace(result.hypotheses[n], rank=n) for n in kept]
    return kept


def _features(manifest: Manifest) -> list[Feature]:
    known = {f.name: f for f in catalogue(manifest.outside_scores, manifest.extra_features, retired=True)}
    for name, version in manifest.features.items():
        if name not in known or known[name].version != version:
            found = f"version {known[name].version}" if name in known else "none"
            raise InputError(f"the model is trained with version {version} of the feature {name}; installed is {found}")
    return [known[name] for name in manifest.features]
