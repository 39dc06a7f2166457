"""IBM Model 1: p(target word | source word), by expectation maximisation."""

import numpy as np

from cemt.compiling import compiled
from cemt.corpus.keys import Index, Table, combine
from cemt.corpus.rows import Rows
from cemt.resources.resource import Arrays, Resource, Resources, TrainingData

NULL = 3  # the key of the empty word, which every source sentence has
ITERATIONS = 5
PRUNED_BELOW = 1e-3


def fit_model1(
    source: Rows, source_keys: np.ndarray, target: Rows, target_keys: np.ndarray, least: float = 0.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The source word, the target word and the probability of each pair that has at least `least`."""
    sources, targets = Index(np.insert(source_keys, source.starts, NULL)), Index(target_keys)
    with_null = Rows(source.lengths + 1)
    order = np.argsort(targets.codes, kind="stable")  # one word's tokens together, so that its pairs are too
    sentences = target.owner[order]
    cells = Rows(with_null.lengths[sentences])
    pair, given, word = np.empty((3, cells.size), np.int32)  # only the pages that are written take memory
    latest = np.full(len(sources), -1)
    size = _pair_up(
        targets.codes[order], with_null.starts[sentences], sources.codes, cells.offsets, latest, pair, given, word
    )
    given, word = given[:size], word[:size]

    probability = np.ones(size)
    for _ in range(ITERATIONS):
        counts = np.zeros(size)
        _expect(pair, cells.offsets, probability, counts)
        probability = counts / np.bincount(given, counts, len(sources))[given]
    kept = probability >= least
    return sources.keys[given[kept]], targets.keys[word[kept]], probability[kept]


class Model1(Resource):
    """A table of p(target | source) and p(source | target) under combine(source stem, target stem)."""

    name, settings = "model1", ("stem",)

    def fit(self, data: TrainingData) -> Arrays:
        sources, targets, owner = data.parallel
        pairs = np.flatnonzero(sources.lengths[owner])
        texts = sources.take(owner[pairs]), targets.take(pairs)
        source, target = ((text, text.stems(data.resources.settings["stem"])) for text in texts)
        f, e, forward = fit_model1(*source, *target, PRUNED_BELOW)
        e_back, f_back, reverse = fit_model1(*target, *source, PRUNED_BELOW)
        index = Index(np.concatenate([combine(f, e), combine(f_back, e_back)]))
        values = np.zeros((len(index), 2), np.float32)
        values[index.codes[: len(f)], 0], values[index.codes[len(f) :], 1] = forward, reverse
        return {"keys": index.keys, "values": values}

    def load(self, arrays: Arrays, resources: Resources) -> Table:
        return Table(arrays["keys"], arrays["values"])


MODEL1 = Model1()


@compiled
def _pair_up(
    tokens: np.ndarray, starts: np.ndarray, sources: np.ndarray, offsets: np.ndarray, latest: np.ndarray,
    pair: np.ndarray, given: np.ndarray, word: np.ndarray,
) -> int:  # fmt: skip
    """Number the (source word, target word) pairs; a cell is one target token beside one source token."""
    size = 0
    for t in range(len(tokens)):
        for cell in range(offsets[t], offsets[t + 1]):
            source = sources[starts[t] + cell - offsets[t]]
            if latest[source] < 0 or word[latest[source]] != tokens[t]:
                latest[source], given[size], word[size] = size, source, tokens[t]
                size += 1
            pair[cell] = latest[source]
    return size


@compiled
def _expect(pair: np.ndarray, offsets: np.ndarray, probability: np.ndarray, counts: np.ndarray) -> None:
    for t in range(len(offsets) - 1):
        total = 0.0
        for cell in range(offsets[t], offsets[t + 1]):
            total += probability[pair[cell]]
        for cell in range(offsets[t], offsets[t + 1]):
            counts[pair[cell]] += probability[pair[cell]] / total
