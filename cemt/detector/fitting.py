"""Learning a detector from sound translations and damaged copies of them."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from cemt.data.damage import LOOSE, damaged_copies
from cemt.detector.detector import MESSAGES, Detector
from cemt.detector.features import (
    BILINGUAL,
    FEATURES,
    MONOLINGUAL,
    REPETITION,
    feature_matrix,
    lexical_features,
    log_lengths,
    surface_features,
)
from cemt.detector.lexicon import BINS, BinnedTerms, Lexicon, Pairs, fit_lexicon
from cemt.detector.terms import Terms
from cemt.models.logistic import logistic_regression

MOST_EXAMPLES = 30_000

_MOST_CELLS = 15_000_000  # pairs of a source term and a target term, which bound Model 1's time and memory
_MOST_LETTERS = 150_000  # of the sound translations that are damaged, in each fold
_FEWEST_COPIES = 10  # to learn a kind from
_FOLDS = 3
_HIGHEST_LIMIT = 8.0  # so that garbage among the sound translations cannot switch a kind off
_SMALL_SAMPLE_MARGIN = 20.0
_L2_PENALTY = 0.3
_SHRINKAGE = 0.4  # of the log-odds: real translations stray further than the regression on made-up damage expects
_KINDS = list(MESSAGES)
# The kinds that need no lexicon: length alone varies too much between languages.
_SURFACE_KINDS = ("cut_short", "repeated")
_SOUND, _LOOSE = -1, -2  # in place of a kind

# For each kind: the share of sound translations that it may reject, and the least log-odds that it rejects on.
# A clause more or less, or another order, may be a free translation, so those kinds may reject the least.
_FALSE_ALARMS = {
    "cut_short": (0.005, 1.0), "repeated": (0.0005, 3.0), "unrelated": (0.001, 1.6),
    "dropped": (0.0003, 5.0), "added": (0.0003, 4.5), "shuffled": (0.0003, 4.0),
}  # fmt: skip

# The kind of damage that each binned statistic is to tell from sound text
_CONTRASTS = {
    "source": "unrelated", "target": "unrelated", "source_place": "shuffled", "target_place": "shuffled",
    "order": "shuffled", "ending": "cut_short",
}  # fmt: skip


class Example(NamedTuple):
    """What is known of one source. No two examples may have the same source."""

    source: str | None
    translation: str  # to learn words from; it need not be good
    sound: list[str]  # translations that must pass


class _Fold(NamedTuple):
    """Sound and damaged translations, as read with a lexicon that has not seen their sources."""

    kinds: np.ndarray
    has_source: np.ndarray
    features: dict[str, np.ndarray]
    statistics: dict[str, BinnedTerms]

    def histogram(self, statistic: str) -> np.ndarray:
        """[2, bins]: the terms of sound text in each bin, and those of the damage that the statistic is for."""
        rows, bins = self.statistics[statistic]
        usable = self.has_source | (statistic in MONOLINGUAL)
        sides = (usable & (self.kinds == kind) for kind in (_SOUND, _KINDS.index(_CONTRASTS[statistic])))
        return np.array([np.bincount(bins[rows.spread(side)], minlength=BINS[statistic]) for side in sides])


def fit_detector(examples: Sequence[Example], lexical: bool = True) -> Detector:
    """The same examples give the same detector. Without `lexical` it learns no words, and so serves any language."""
    sources, targets = Terms([e.source or "" for e in examples]), Terms([e.translation for e in examples])
    ratios = (log_lengths(targets) - log_lengths(sources))[sources.lengths > 0]
    usual = np.array([np.median(ratios) if len(ratios) else 0.0, np.median(log_lengths(targets))])
    rows = np.random.default_rng(0).permutation(len(examples))
    learned = rows[np.cumsum((sources.lengths * targets.lengths)[rows]) <= _MOST_CELLS]

    folds = []
    for n in range(_FOLDS):
        held_out = [examples[row] for row in rows[rows % _FOLDS == n] if examples[row].sound]
        lexicon = Lexicon(fit_lexicon(sources, targets, learned[learned % _FOLDS != n])) if lexical else None
        folds.append(_damaged_fold(held_out, lexicon, usual))

    counts = [{name: fold.histogram(name) for name in fold.statistics} for fold in folds]
    totals = {name: np.sum([count[name] for count in counts], axis=0) for name in counts[0]}
    features = []
    for fold, own in zip(folds, counts, strict=True):
        odds = {name: _log_odds(totals[name] - own[name]) for name in own}
        features.append(feature_matrix(fold.features | lexical_features(fold.statistics, odds)))
    kinds, has_source = np.concatenate([f.kinds for f in folds]), np.concatenate([f.has_source for f in folds])
    arrays = {"usual": usual} | _fit_kinds(np.concatenate(features), kinds, has_source, lexical)
    if lexical:
        arrays |= fit_lexicon(sources, targets, learned) | {f"odds.{name}": _log_odds(totals[name]) for name in totals}
    return Detector(arrays)


def _damaged_fold(examples: Sequence[Example], lexicon: Lexicon | None, usual: np.ndarray) -> _Fold:
    rng = Random(0)
    chosen = [rng.choice(example.sound) for example in examples]
    chosen = chosen[: np.searchsorted(np.cumsum([len(text) for text in chosen]), _MOST_LETTERS) + 1]
    examples = examples[: 2 * len(chosen)]
    # Sound text may well lack its last mark, however seldom the training data does.
    rows = [
        (n, _SOUND, text.rstrip(" .。") or text if rng.random() < 0.01 else text)
        for n, example in enumerate(examples)
        for text in example.sound
    ]
    others = [(n + 1) % len(chosen) for n in range(len(chosen))]
    rows += [(n, _KINDS.index(kind), copy) for n, kind, copy in damaged_copies(chosen, others, _KINDS, rng)]
    rows += [(n, _LOOSE, copy) for n, _, copy in damaged_copies(chosen, others, [LOOSE], rng)]
    owner, kinds = (np.array([row[column] for row in rows], np.int64) for column in (0, 1))
    pairs = Pairs(Terms([example.source or "" for example in examples]), Terms([text for *_, text in rows]), owner)
    has_source = np.array([example.source is not None for example in examples], bool)[owner]
    return _Fold(kinds, has_source, surface_features(pairs, *usual), lexicon.statistics(pairs) if lexicon else {})


def _log_odds(counts: np.ndarray) -> np.ndarray:
    """The log-odds of damage in each bin, given as much damaged text as sound. A rare bin gets about 0."""
    sound, damaged = counts * ((counts.sum(axis=1).min() + 1) / (counts.sum(axis=1, keepdims=True) + 1))
    return np.log((damaged + 2) / (sound + 2))


def _fit_kinds(features: np.ndarray, kinds: np.ndarray, has_source: np.ndarray, lexical: bool) -> dict[str, np.ndarray]:
    """A kind that cannot be learned keeps weights of 0, and so rejects nothing."""
    shape = 2, len(_KINDS)
    weights, biases, limits = np.zeros((*shape, len(FEATURES))), np.zeros(shape), np.full(shape, _HIGHEST_LIMIT)
    for with_source, names in enumerate((MONOLINGUAL, BILINGUAL)):
        usable = has_source | (not with_source)
        for kind, name in enumerate(_KINDS):
            # Repetition is so rare in other text that any weight for it there would be noise.
            columns = np.isin(FEATURES, names) & (~np.isin(FEATURES, REPETITION) | (name == "repeated"))
            sound, passing, damaged = (
                features[np.ix_(usable & rows, columns)] for rows in (kinds == _SOUND, kinds < 0, kinds == kind)
            )
            if min(len(sound), len(damaged)) >= _FEWEST_COPIES and (lexical or name in _SURFACE_KINDS):
                slopes, bias = _regress(passing, damaged)
                weights[with_source, kind, columns], biases[with_source, kind] = slopes, bias
                limits[with_source, kind] = _limit(sound @ slopes + bias, *_FALSE_ALARMS[name])
    return {"weights": _SHRINKAGE * weights, "biases": _SHRINKAGE * biases, "limits": _SHRINKAGE * limits}


def _limit(sound: np.ndarray, share: float, least: float) -> float:
    """Few sound translations show little of how far others stray, so the least limit is higher for them."""
    return min(max(np.quantile(sound, 1 - share), least + _SMALL_SAMPLE_MARGIN / np.sqrt(len(sound))), _HIGHEST_LIMIT)


def _regress(sound: np.ndarray, damaged: np.ndarray) -> tuple[np.ndarray, float]:
    """Logistic regression with classes of equal weight, an L2 penalty, and no negative slope."""
    features, sizes = np.concatenate([sound, damaged]), [len(sound), len(damaged)]
    centre, scale = features.mean(axis=0), features.std(axis=0) + 1e-3
    targets, weights = np.repeat([0, 1], sizes), np.repeat(min(sizes) / np.array(sizes), sizes)
    terms = np.column_stack([(features - centre) / scale, np.ones(len(features))])
    lowest = [0] * len(centre) + [-np.inf]
    fitted, _ = logistic_regression(terms, targets, weights, deviation=_L2_PENALTY**-0.5, lowest=lowest)
    slopes = fitted[:-1] / scale
    return slopes, float(fitted[-1] - slopes @ centre)
