"""The trained whole: segments in, probabilities out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from msgspec.structs import replace

from cemt.corpus.chunk import Chunk, runs, text_arrays
from cemt.corpus.findings import Finding
from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import check_provides
from cemt.corpus.records import Segment, checked
from cemt.corpus.tokens import tokenizer
from cemt.datasets.batch import Batch, assemble
from cemt.datasets.texts import Texts
from cemt.detector.detector import FINDINGS, Detector
from cemt.errors import InputError
from cemt.estimator import folder
from cemt.estimator.drift import DriftMonitor
from cemt.estimator.explanations import add_overrides, add_reasons, model_inputs
from cemt.estimator.manifest import Manifest
from cemt.estimator.oversized import OVER_LIMIT, measurable, scorable
from cemt.estimator.pairs import pair_of
from cemt.estimator.results import FeatureTable, Result, ScoredHypothesis, by_confidence, scored_words, shown_columns
from cemt.estimator.sources import KnownSources
from cemt.estimator.spans import marked_spans, span_counts
from cemt.estimator.tuning import level_metrics
from cemt.features.catalogue import catalogue
from cemt.features.feature import Context, Feature, columns
from cemt.files import StrPath
from cemt.metrics.outcomes import Outcomes
from cemt.models.predictor import Predictor
from cemt.resources import Resources
from cemt.resources.embeddings import ENCODER
from cemt.resources.measure_counts import MeasureCounts

_CHUNK_SIZE = 100_000  # characters scored at once
_SEEN = Finding("seen", "The model was trained on this source, so its confidence is too high.")


class Scored(NamedTuple):
    """A chunk of segments with the model's raw outputs."""

    segments: list[Segment]  # as they were given
    chunk: Chunk  # with a blank in place of what is too long
    batch: Batch
    outputs: dict[str, np.ndarray]  # by level
    layout: dict[str, np.ndarray]  # the chunk's, with each hypothesis's "pair" and the detector's "margin"
    findings: dict[int, list[Finding]]  # by the row of the hypothesis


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
        self.detector = Detector.from_model_arrays(arrays)
        self.sources = KnownSources(arrays, by_id=manifest.trained_in == 1)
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
        with_severity = {name: level for name, level in self.manifest.levels.items() if "major" in level.thresholds}
        for scored in self.run(segments, watch):
            results, kept = list(self.results(scored)), []
            hypotheses = [hypothesis for result in results for hypothesis in result.hypotheses]
            starts = scored.chunk.lists.starts.tolist()
            for segment, result, start in zip(scored.segments, results, starts, strict=True):
                listed = result.hypotheses
                order = (by_confidence(listed) if rerank else range(len(listed)))[:top]
                result.hypotheses = [listed[place] for place in order]
                for place in order:
                    listed[place].rank = place if rerank else None
                    if with_severity:
                        listed[place].errors = [*chain(*marked_spans(listed[place], segment.source, with_severity))]
                    kept.append(start + place)
            if explain:
                self._explain(scored, hypotheses, np.array(kept))
            yield from results

    def run(self, segments: Iterable[Segment], watch: DriftMonitor | None = None) -> Iterator[Scored]:
        """The model's raw outputs, a chunk of segments at a time. Without a `watch`, it warns at the end."""
        monitor, tokenize = watch or self.watch(), tokenizer(self.manifest.tokenizer)
        for given in runs(checked(segments), _CHUNK_SIZE):
            stand_ins, causes = zip(*(scorable(segment, tokenize) for segment in given), strict=True)
            chunk, batch = self._features_of(stand_ins, self.predictor.levels)
            outputs = {level: tensor.numpy() for level, tensor in self.predictor.predict(batch).items()}
            seen = np.array([self.sources.trained_on(segment) for segment in given])
            monitor.add(chunk, int(seen.sum()))

            layout, findings = chunk.layout(self.manifest.datasets, self.dataset), defaultdict(list)
            layout["pair"] = chunk.lists.spread(np.array([pair_of(segment.languages) for segment in given]))
            excess = list(chain(*causes))
            layout["untranslated"] = layout["untranslated"] | np.array(excess, bool)  # what is too long has no chance
            for row, cause in enumerate(excess):
                if cause:
                    findings[row].append(Finding(OVER_LIMIT, f"This is too long to score: {cause}."))
            if self.detector:
                layout["margin"], kinds = self.detector(stand_ins)
                for row in np.flatnonzero(layout["margin"] > 0).tolist():
                    findings[row].append(FINDINGS[kinds[row]])
            if self.manifest.trained_in > 1:  # a model of format 1 never gave this flag
                for row in np.flatnonzero(chunk.lists.spread(seen)).tolist():
                    findings[row].append(_SEEN)
            yield Scored(given, chunk, batch, outputs, layout, findings)
        if watch is None:
            monitor.warn()

    def _features_of(self, segments: Sequence[Segment], levels: Sequence[str]) -> tuple[Chunk, Batch]:
        for segment in segments:
            check_provides(segment, self.manifest.requires)
        chunk = Chunk(segments, self.manifest.tokenizer)
        context = Context(chunk, self.resources, self.manifest.provided)
        layout = chunk.layout() | {"words": chunk.target.keys}
        fields = assemble(layout.__getitem__, lambda *kind: columns(self.features, context, *kind).T.copy(), levels)
        fields |= {"weights": torch.ones(len(chunk.target)), "lists": torch.from_numpy(chunk.lists.owner)}
        encoder = self.resources[ENCODER] if self.predictor.reads_pieces else None
        texts = Texts.of(encoder, text_arrays(chunk)) if self.predictor.reads_text else None
        return chunk, Batch(**fields, texts=texts)

    def results(self, scored: Scored) -> Iterator[Result]:
        """One for each segment of a chunk from `run`, without the `errors` that `score` adds."""
        chunk, given = scored.chunk, (h for segment in scored.segments for h in segment.hypotheses)
        hypotheses = [ScoredHypothesis(h.text, system=h.system, meta=h.meta) for h in given]
        for level, outputs in scored.outputs.items():
            interpreted = self.manifest.interpret(level, outputs, scored.layout)
            if (field := LEVELS[level].output) is None:
                for hypothesis, *shown in zip(hypotheses, *shown_columns(interpreted), strict=True):
                    hypothesis.confidence, hypothesis.score, hypothesis.estimate = shown
                continue
            for hypothesis, words in zip(hypotheses, scored_words(chunk, level, interpreted), strict=True):
                setattr(hypothesis, field, words)
        for row, findings in scored.findings.items():
            hypotheses[row].findings, hypotheses[row].flags = findings, [finding.flag for finding in findings]
            if findings[0].flag == OVER_LIMIT:
                hypotheses[row].estimate = None
        for segment, listed in zip(scored.segments, chunk.lists.split(hypotheses), strict=True):
            yield Result(segment.id, listed, segment.meta, segment.file, segment.key)

    def _explain(self, scored: Scored, hypotheses: Sequence[ScoredHypothesis], kept: np.ndarray) -> None:
        """`hypotheses` are all of the chunk's, and `kept` the rows of those that are returned."""
        for model in self.predictor.models.values():
            rows = np.arange(len(hypotheses)) if model.whole_lists else kept
            batch = scored.batch.load(model.reads(model.task.levels)).take(rows)
            inputs = list(model_inputs(model, self.features, self._arrays))
            add_reasons([hypotheses[row] for row in rows.tolist()], batch, model, inputs, self.manifest.levels)
        margins = scored.layout.get("margin", np.zeros(len(hypotheses)))
        for row in kept.tolist():
            add_overrides(hypotheses[row], scored.layout["untranslated"][row], margins[row])

    def evaluate(self, segments: Iterable[Segment], *, resamples: int = 1000) -> dict[str, dict[str, Any]]:
        """Each level's metrics against the segments' references or human labels, at the thresholds tuned on dev."""
        levels = self.manifest.levels
        outcomes = self.outcomes(self.run(measurable(segments, tokenizer(self.manifest.tokenizer))))
        return {level: level_metrics(levels[level], rows, resamples) for level, rows in outcomes.items()}

    def labels(self, level: str, chunk: Chunk, segments: Sequence[Segment]) -> np.ndarray:
        """What the model means by correct, for a chunk of these segments: the measure's value for each row."""
        labels = self.manifest.labels(level)
        return labels.values(chunk, list(segments), self.resources[MeasureCounts(labels)])

    def outcomes(self, chunks: Iterable[Scored], levels: Iterable[str] | None = None) -> dict[str, Outcomes]:
        """For each level, the scores of the chunks from `run` beside their labels."""
        parts: dict[str, list[Outcomes]] = {level: [] for level in levels or self.manifest.levels}
        for scored in chunks:
            for level, found in parts.items():
                labels, outputs = self.labels(level, scored.chunk, scored.segments), scored.outputs[level]
                spans = span_counts(self.manifest, level, scored.chunk, scored.segments, outputs, scored.layout)
                found.append(self.manifest.outcomes(level, outputs, scored.layout, labels, spans))
        if not all(parts.values()):
            raise InputError("the input has no segments")
        return {level: Outcomes.join(found) for level, found in parts.items()}

    def feature_table(self, segments: Iterable[Segment], level: str = "sentence") -> FeatureTable:
        """The features that the model computes for these segments, with their names."""
        if level not in self.predictor.levels:
            raise InputError(f"the model reads no {level} features; its levels are {', '.join(self.predictor.levels)}")
        names, nothing, done = self.manifest.task.columns[level], np.zeros(0, np.int64), 0
        parts = [(np.zeros((0, len(names)), np.float32), nothing, nothing, nothing)]
        for given in runs(checked(segments), _CHUNK_SIZE):
            chunk, batch = self._features_of(given, [level])
            rows, lists = chunk.rows(level), chunk.lists
            places = rows.spread(done + lists.owner), rows.spread(lists.position), rows.position
            parts.append((batch.matrix(level).numpy(), *places))
            done += len(given)
        return FeatureTable(list(names), *map(np.concatenate, zip(*parts, strict=True)))

    def save(self, path: StrPath) -> None:
        """Write the model folder. It appears whole or not at all."""
        folder.write(path, self._contents())

    def _contents(self) -> folder.Contents:
        return folder.Contents(self.manifest, self.predictor.state(), self.resources.arrays, self._arrays)

    @property
    def fingerprint(self) -> str:
        """Tells this model from any other, also from itself after `cemt.calibrate`. A cut is tied to it."""
        self.manifest.fingerprint = self.manifest.fingerprint or self._contents().packed()[0].fingerprint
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
    estimator.metrics = folder.run_metrics(path, estimator.metrics)
    return estimator


def _features(manifest: Manifest) -> list[Feature]:
    known = {f.name: f for f in catalogue(manifest.outside_scores, manifest.extra_features, retired=True)}
    for name, version in manifest.features.items():
        if name not in known or known[name].version != version:
            found = f"version {known[name].version}" if name in known else "none"
            raise InputError(f"the model is trained with version {version} of the feature {name}; installed is {found}")
    return [known[name] for name in manifest.features]
