"""The translations that a comparison is made on. A score is a column, with NaN where a translation lacks it."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from statistics import fmean

import numpy as np

from cemt.corpus.languages import pair_name
from cemt.corpus.records import Hypothesis, Segment, fault, source_key
from cemt.errors import InputError
from cemt.metrics.ranking import is_penalty

logger = logging.getLogger(__name__)

Translations = Sequence[tuple[Segment, Hypothesis]]


def human_scores(translations: Translations, name: str) -> np.ndarray:
    return np.array([(h.quality or {}).get(name) for _, h in translations], float)


def outside_scores(translations: Translations, gold: str | None) -> dict[str, np.ndarray]:
    """The `features`, and the baselines that every rated translation has. Under `length`, shorter is better."""
    scores = {
        name: np.array([(h.features or {}).get(name, 0 if s.sparse else None) for s, h in translations], float)
        for name in dict.fromkeys(name for _, h in translations for name in h.features or ())
    }
    if gold is not None:  # length is a bar for scorers to clear, and no way to rank systems
        scores.setdefault("length", np.array([-len(h.text) for _, h in translations], float))
    logprobs = np.array([fmean(h.logprobs) if h.logprobs else None for _, h in translations], float)
    if not np.isnan(logprobs[complete(translations, gold, ())]).any():
        scores.setdefault("mean_logprob", logprobs)
    return scores


def complete(translations: Translations, gold: str | None, scores: Iterable[np.ndarray]) -> np.ndarray:
    """Which translations have the human score and all of these."""
    rated = np.zeros(len(translations)) if gold is None else human_scores(translations, gold)
    return ~np.isnan(sum(scores, rated))


class Rows:
    """The translations that have every score, so that all scorers are measured on the same. Higher is better."""

    def __init__(
        self, translations: Translations, gold: str | None, scores: Mapping[str, np.ndarray], lower: Sequence[str]
    ) -> None:
        used = complete(translations, gold, scores.values())
        _report_missing({**({} if gold is None else {gold: human_scores(translations, gold)}), **scores}, used)
        translations = list(compress(translations, used))
        self.scores = {name: 0.0 - column[used] if name in lower else column[used] for name, column in scores.items()}
        self.kept = _kept(translations)
        self.gold, self.negated = None, list(lower)  # the names of the scores that were given with lower as better
        if gold is not None:
            self.gold = human_scores(translations, gold)
            if gold in lower or is_penalty(gold, self.gold, self.kept):
                self.gold, self.negated = 0.0 - self.gold, list(dict.fromkeys([gold, *lower]))
        self.source = np.array([source_key(segment) for segment, _ in translations])
        self.lists = _lists([segment for segment, _ in translations])
        names = _system_names(translations)
        self.systems = {name: n for n, name in enumerate(dict.fromkeys(filter(None, names)))}
        self.system = np.array([self.systems.get(name, len(self.systems)) for name in names])  # past the last: none


def _report_missing(columns: Mapping[str, np.ndarray], used: np.ndarray) -> None:
    counts = Counter({name: int(np.isnan(column).sum()) for name, column in columns.items()})
    lacking = ", ".join(f"{count:,} lack {name}" for name, count in counts.most_common() if count)
    if not used.any():
        raise InputError(f"no translation has every score ({lacking}); choose fewer scorers with --only")
    if lacking:
        logger.warning(f"{(~used).sum():,} of {len(used):,} translations are left out for every scorer: {lacking}")


def _kept(translations: Translations) -> np.ndarray | None:
    marks = [(hypothesis.quality or {}).get("kept") for _, hypothesis in translations]
    for (segment, _), mark in zip(translations, marks, strict=True):
        if mark not in (None, 0, 1):
            raise fault(segment, f"kept is 0 or 1, not {mark:g}")
    if 0 < (missing := marks.count(None)) < len(marks):
        logger.warning(f"{missing:,} of {len(marks):,} translations lack `kept`, so nothing is measured against it")
    elif not missing and len(set(marks)) == 1:
        logger.warning(f"`kept` is {marks[0]:g} for every translation, and IROC needs both 0 and 1")
    return None if missing else np.array(marks, bool)


def _system_names(translations: Translations) -> list[str]:
    """Empty for a translation without a system. In another language pair, a system is another one."""
    names = {languages: pair_name(languages) for languages in {segment.languages for segment, _ in translations}}
    several = len(set(names.values())) > 1
    return [f"{h.system} ({names[s.languages]})" if several and h.system else h.system or "" for s, h in translations]


def _lists(segments: Sequence[Segment]) -> list[np.ndarray]:
    """The rows of each source that has several. Segments with one translation, as in a table, join by their source."""
    lists: dict[object, list[int]] = {}
    for row, segment in enumerate(segments):
        alone = len(segment.hypotheses) == 1 and segment.source is not None
        lists.setdefault((source_key(segment), segment.languages) if alone else id(segment), []).append(row)
    return [np.array(rows) for rows in lists.values() if len(rows) > 1]
