"""Linear maps that are learned on a frozen encoder's vectors, for all folds in one pass over the training data."""

from collections.abc import Iterator

import numpy as np

from cemt.corpus.chunk import Chunk, runs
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
    """For each level [folds, width + 1, width + 1]: ZᵀWZ for Z = [design, labels]. The two fits need nothing else."""
    chunk, found = data.chunk, {}
    labels = {level: _filled(data, level) for level in COMPONENTS}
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


def _filled(data: TrainingData, level: str) -> np.ndarray:
    """A row without a label counts as an average one."""
    if not data.has_labels(level):
        return np.zeros(data.chunk.rows(level).size)
    labels = data.labels(level)
    return np.where(np.isnan(labels), np.nanmean(labels), labels)


class Projection(Resource):
    """The design's principal directions. They owe nothing to labels or references, so all folds share them."""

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
    """Ridge regression of a level's labels on the design."""

    resources = (ENCODER,)

    def __init__(self, level: str) -> None:
        self.name, self.labels, self._level = f"probe.{level}", level, level

    def fit(self, data: TrainingData) -> Arrays:
        zz = data.once(_moments)[self._level][np.arange(FOLDS) != data.left_out].sum(axis=0)
        weights = np.linalg.solve(zz[:-1, :-1] + PENALTY[self._level] * np.eye(len(zz) - 1), zz[:-1, -1])
        return {"weights": weights.astype(np.float32)}
