"""The detector's features. Each is larger for a more damaged translation, so no weight need be negative."""

from collections.abc import Mapping

import numpy as np

from cemt.compiling import compiled
from cemt.corpus.keys import Index, combine, occurrences
from cemt.corpus.text import ngrams
from cemt.detector.lexicon import BinnedTerms, Pairs
from cemt.detector.terms import MARK, Terms

_SLACK = 12  # letters that are added to both lengths, as short texts differ by large factors
_SHORT = 100  # letters, from which a ratio of lengths counts in full
_WORD = 5  # letters that stand for a word, in an alphabet without spaces
_BREAK = 0.2  # the log of the ratio of lengths up to which a missing last mark may mean that the text broke off

# In the order of the saved weights. A saved detector uses as many as it has weights for, so a new one goes last.
FEATURES = (
    "shorter", "much_shorter", "longer", "much_longer", "wordless", "left_open", "more_repeats", "longer_loop",
    "brief", "unclosed", "repeats", "loop", "order", "ending", "source", "source_mean", "source_run", "target",
    "target_mean", "target_run", "source_tail", "source_place", "target_place", "unstopped", "broken_off",
    "dangling", "unpaired",
)  # fmt: skip
MONOLINGUAL = ("brief", "unclosed", "repeats", "loop", "order", "ending")  # those that need no source
REPETITION = ("more_repeats", "longer_loop", "repeats", "loop")
BILINGUAL = (*(name for name in FEATURES if name not in MONOLINGUAL), "order", "ending")


def log_lengths(terms: Terms) -> np.ndarray:
    return np.log(terms.letters + _SLACK)


def surface_features(pairs: Pairs, usual_ratio: float, usual_length: float) -> dict[str, np.ndarray]:
    """From lengths, endings and repetition. The usual values are the training medians of `log_lengths`."""
    sources, targets, owner = pairs
    ratio = log_lengths(targets) - log_lengths(sources)[owner] - usual_ratio
    ratio *= np.sqrt(np.minimum(1, np.maximum(sources.letters[owner], targets.letters) / _SHORT))
    repeats, source_repeats = _repeats(targets), _repeats(sources)[owner]
    share = repeats / (_words(targets) + 2)
    left_open, unstopped = sources.closed[owner] & ~targets.closed, sources.stopped[owner] & ~targets.stopped
    return {
        "shorter": np.maximum(-ratio, 0),
        "much_shorter": np.maximum(-ratio - 0.2, 0),
        "longer": np.maximum(ratio, 0),
        "much_longer": np.maximum(ratio - 0.2, 0),
        "wordless": (targets.letters == 0) & (sources.letters[owner] > 0),
        "left_open": left_open,
        "unstopped": unstopped,
        "broken_off": (left_open | unstopped) * np.clip(_BREAK - ratio, 0, 2 * _BREAK),
        "dangling": targets.dangling & sources.closed[owner],
        "unpaired": (left_open | unstopped) & targets.unpaired & ~sources.unpaired[owner],
        "more_repeats": share - source_repeats / (_words(sources)[owner] + 2),
        "longer_loop": np.log((repeats + 2) / (2 * source_repeats + 2)).clip(0),
        "brief": np.maximum(usual_length - log_lengths(targets), 0),
        "unclosed": ~targets.closed,
        "repeats": share,
        "loop": np.log1p(repeats / 2),
    }


def lexical_features(statistics: Mapping[str, BinnedTerms], odds: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`odds` has, for each bin of each statistic, the log of how much more often damaged text falls in it."""
    features = {}
    for name, (rows, bins) in statistics.items():
        terms = odds[name][bins]
        features[name] = rows.sum(terms)
        if name in ("source", "target"):
            features[f"{name}_mean"] = features[name] / (rows.lengths + 5)
            features[f"{name}_run"] = _worst_run(terms, rows.offsets) / np.sqrt(rows.lengths + 5)
        if name == "source":
            slope = (rows.position + 0.5) / rows.spread(rows.lengths) - 0.5
            features["source_tail"] = rows.sum(terms * slope) / np.sqrt(rows.lengths + 5)
    return features


def feature_matrix(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """[translations, FEATURES], with 0 for a feature that was not computed."""
    zeros = np.zeros(len(features["repeats"]))
    return np.column_stack([features.get(name, zeros) for name in FEATURES])


def _words(terms: Terms, chosen: np.ndarray | bool = True) -> np.ndarray:
    """How many words the chosen terms of each text amount to."""
    return terms.sum(np.where(terms.spelt_out, 1 / _WORD, 1) * chosen)


def _repeats(terms: Terms) -> np.ndarray:
    """How many runs of three words in each text stand earlier in it too. One that ends in a mark does not count."""
    runs = ngrams(terms, terms.keys, 3)[-1]
    if terms.spelt_out.any():
        runs = np.where(terms.spelt_out, ngrams(terms, terms.keys, 3 * _WORD)[-1], runs)
    codes = Index(combine(runs, terms.spelling.lengths)).codes
    return _words(terms, (occurrences(codes, terms.offsets) > 0) & (terms.shapes != MARK))


@compiled
def _worst_run(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The largest sum of consecutive values in each row."""
    worst = np.zeros(len(offsets) - 1)
    for row in range(len(worst)):
        run = 0.0
        for value in values[offsets[row] : offsets[row + 1]]:
            run = max(0.0, run + value)
            worst[row] = max(worst[row], run)
    return worst
