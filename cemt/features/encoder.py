"""What a frozen multilingual encoder makes of source and translation: similarity, links, projections and probes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cemt.corpus.chunk import Chunk, runs
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.features.links import lead, source_length, step_in
from cemt.features.surface import count_in_row
from cemt.resources.embeddings import ENCODER, Embeddings
from cemt.resources.resource import FOLDS, Arrays, Resource, TrainingData

COMPONENTS = {"sentence": 8, "word": 16}
PENALTY = {"sentence": 3000.0, "word": 10000.0}
_ENCODED_AT_ONCE = 100_000  # characters


def _embedded_runs(data: TrainingData) -> Iterator[tuple[int, np.ndarray, Embeddings]]:
    """A few segments at a time, fold by fold: their fold, the numbers of their hypotheses, and their vectors."""
    for fold in range(FOLDS):
        members, done = np.flatnonzero(data.folds == fold), 0
        for run in runs([data.segments[n] for n in members], _ENCODED_AT_ONCE):
            hypotheses = data.chunk.lists.items(members[done : done + len(run)])
            yield fold, hypotheses, Embeddings(Chunk(run, data.tokenizer), data.resources[ENCODER])
            done += len(run)


def _moments(data: TrainingData) -> dict[str, np.ndarray]:
    """For each level [folds, width + 1, width + 1]: ZᵀWZ for Z = [design, labels], which serves all folds."""
    chunk, found = data.chunk, {}
    labels = {level: _filled_labels(data, level) for level in COMPONENTS}
    weights = {level: chunk.rows(level).spread(chunk.list_shares) for level in COMPONENTS}
    for fold, hypotheses, embedded in _embedded_runs(data):
        for level in COMPONENTS:
            rows = chunk.rows(level).items(hypotheses)
            z = np.column_stack([embedded.design_matrix(level), labels[level][rows].astype(np.float32)])
            z *= np.sqrt(weights[level][rows], dtype=np.float32)[:, None]
            if level not in found:
                found[level] = np.zeros((FOLDS, z.shape[1], z.shape[1]))
            found[level][fold] += z.T @ z
    return found


def _filled_labels(data: TrainingData, level: str) -> np.ndarray:
    """The level's labels, with their mean for a row that has none."""
    if not data.has_labels(level):
        return np.zeros(data.chunk.rows(level).size)
    labels = data.labels(level)
    return np.where(np.isnan(labels), np.nanmean(labels), labels)


class Projection(Resource):
    """The design matrix's principal directions. They use no labels or references, so all folds share them."""

    resources = (ENCODER,)
    cross_fitted = False

    def __init__(self, level: str) -> None:
        self.name, self._level = f"projection.{level}", level

    def fit(self, data: TrainingData) -> Arrays:
        zz = data.once(_moments)[self._level].sum(axis=0)
        mean = zz[-2, :-1] / np.sqrt(zz[-2, -2])  # the design's last column is constant
        directions = np.linalg.eigh(zz[:-1, :-1] - np.outer(mean, mean))[1]
        return {"weights": np.ascontiguousarray(directions[:, ::-1][:, : COMPONENTS[self._level]], np.float32)}


class Probe(Resource):
    """Ridge regression of a level's labels on the design matrix."""

    resources = (ENCODER,)

    def __init__(self, level: str) -> None:
        self.name, self.labels, self._level = f"probe.{level}", level, level

    def fit(self, data: TrainingData) -> Arrays:
        zz = data.once(_moments)[self._level][np.arange(FOLDS) != data.left_out].sum(axis=0)
        weights = np.linalg.solve(zz[:-1, :-1] + PENALTY[self._level] * np.eye(len(zz) - 1), zz[:-1, -1])
        return {"weights": weights.astype(np.float32)}


@shared
def embedded(c: Context) -> Embeddings:
    return Embeddings(c.chunk, c.resource(ENCODER))


@shared
def _design_matrix(c: Context, level: str) -> np.ndarray:
    return embedded(c).design_matrix(level)


@shared
def _mapped(c: Context, level: str, kind: type[Probe | Projection]) -> np.ndarray:
    return _design_matrix(c, level) @ c.resource(kind(level))["weights"]


def _component(c: Context, level: str, n: int) -> np.ndarray:
    return _mapped(c, level, Projection)[:, n]


def _match(c: Context, measure: str, layer: int = 0) -> np.ndarray:
    return getattr(embedded(c).alignment[layer], measure)


def _links(c: Context) -> np.ndarray:
    return embedded(c).alignment[0].place


def _step_out(c: Context) -> np.ndarray:
    following = c.target.following(_links(c), -1)
    return np.where(following < 0, source_length(c), following) - _links(c)


def _crossings(c: Context) -> np.ndarray:
    def count(links: np.ndarray) -> np.ndarray:
        crossed = np.tril(links[:, None] < links)
        return crossed.sum(axis=0) + crossed.sum(axis=1)

    return np.concatenate([*map(count, c.target.split(_links(c)))]) / c.target.spread(c.target.lengths)


def _recall_beside(c: Context, step: int) -> np.ndarray:
    place = _links(c) + step
    rows = np.where((place >= 0) & (place < source_length(c)), c.target.spread(c.paired_source.starts) + place, -1)
    return np.append(_match(c, "covered"), 1)[rows]


def _steady(c: Context) -> np.ndarray:
    return _match(c, "place", layer=1) == _links(c)


def _add_matches(family: Family, layer: int, layer_name: str) -> None:
    name, at = f"encoder_{layer_name}", f"at the encoder's {layer_name} layer"
    similarity = family.sentence(
        f"{name}_similarity",
        f"Cosine of source and translation {at}",
        lambda c: (embedded(c).sources[:, layer] * embedded(c).targets[:, layer]).sum(axis=1),
    )
    best, margin, rivalry = (
        family.word(f"{name}_{suffix}", f"{description} {at}", partial(_match, measure=measure, layer=layer))
        for suffix, measure, description in [
            ("match", "best", "Cosine of the word and its nearest source word"),
            ("margin", "margin", "Lead of its nearest source word over the second"),
            ("rivalry", "rivalry", "Its match less that source word's best match"),
        ]
    )
    family.neighbours(best)
    family.summarize(best, "mean", "min", "std")
    family.summarize(margin, "mean")
    family.summarize(rivalry, "mean")
    covered = f"cosine of a source word and its nearest word {at}"
    recall = family.sentence(
        f"{name}_recall", f"Mean {covered}", lambda c: c.paired_source.mean(_match(c, "covered", layer))
    )
    family.sentence(
        f"{name}_worst_recall", f"Lowest {covered}", lambda c: c.paired_source.min(_match(c, "covered", layer))
    )
    family.spread(similarity, recall)


def features() -> Family:
    family = Family("encoder", ("BI", "ST"), resources=[ENCODER])
    _add_matches(family, 0, "middle")
    _add_matches(family, 1, "last")

    for level, count in COMPONENTS.items():
        projected = family.having(resources=[Projection(level)])
        for n in range(count):
            description = f"Principal component {n + 1} of the {level}'s encoder vectors"
            projected.add(level, f"encoder_{level}_{n + 1}", description, partial(_component, level=level, n=n))

    predicted = "as a ridge regression on the encoder's vectors predicts it"
    family.sentence(
        "encoder_regression",
        f"The sentence measure {predicted}",
        lambda c: _mapped(c, "sentence", Probe),
        resources=[Probe("sentence")],
    )
    probe = family.word(
        "encoder_probe", f"The word's label {predicted}", lambda c: _mapped(c, "word", Probe), resources=[Probe("word")]
    )
    family.neighbours(probe)
    family.spread(*family.summarize(probe, "mean"))
    family.summarize(probe, "min")

    for name, description, formula in [
        ("step_in", "Step from the previous word's encoder link to this word's", lambda c: step_in(c, _links(c))),
        ("step_out", "Step from this word's encoder link to the next word's", _step_out),
        ("lead", "Relative position of the word's encoder link less the word's", lambda c: lead(c, _links(c))),
    ]:
        family.summarize(family.word(f"encoder_{name}", description, formula), "std")

    beside = "How well the source word {} its encoder link is matched (best cosine); 1 if there is none"
    round_trip = "Probability that soft alignment to the source and back returns to it"
    for name, description, formula in [
        ("crossings", "Share of the words whose encoder link crosses this word's", _crossings),
        ("sharing", "Words with the same encoder link", lambda c: count_in_row(c.target, _links(c))),
        ("recall_before", beside.format("before"), lambda c: _recall_beside(c, -1)),
        ("recall_after", beside.format("after"), lambda c: _recall_beside(c, 1)),
        ("entropy", "Entropy of its soft alignment", lambda c: _match(c, "entropy")),
        ("round_trip", round_trip, lambda c: _match(c, "round_trip")),
        ("steady", "Both layers of the encoder give it the same nearest source word", _steady),
    ]:
        family.summarize(family.word(f"encoder_{name}", description, formula), "mean")
    return family
