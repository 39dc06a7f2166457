"""The translations that a comparison is made on, with each scorer's score and the human one."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from cemt.corpus.languages import pair_name
from cemt.corpus.records import Hypothesis, Segment, fault, source_key
from cemt.errors import InputError
from cemt.metrics.outcomes import on_scale
from cemt.metrics.ranking import is_penalty
from cemt.spelling import did_you_mean

logger = logging.getLogger(__name__)


@dataclass
class Rows:
    """Every array is [n], and higher is better in each."""

    scores: dict[str, np.ndarray]
    gold: np.ndarray | None
    kept: np.ndarray | None
    source: np.ndarray  # the key that the bootstrap groups by
    lists: list[np.ndarray]  # the rows of each source that has several
    system: np.ndarray  # the row's place in `systems`, or the length of that list
    systems: list[str]
    negated: list[str]  # the scores that were given with lower as better
    left_out: int


class Candidates:
    """All translations of the segments. A score is NaN where a translation lacks it."""

    def __init__(self, segments: Sequence[Segment], gold: str | None) -> None:
        self._pairs = [(segment, hypothesis) for segment in segments for hypothesis in segment.hypotheses]
        self._gold_name = gold
        if not self._pairs:
            raise InputError("the input has no segments")
        self.qualities = list(dict.fromkeys(name for _, h in self._pairs for name in h.quality or ()))
        if gold is not None and gold not in self.qualities:
            has = f"it has {', '.join(self.qualities)}" if self.qualities else "it has none"
            how = f"give it as --quality {gold}:FILE, or for a table as --columns {gold}:HEADING"
            raise InputError(f"the input has no human score {gold!r}; {has}; {how}{did_you_mean(gold, self.qualities)}")
        self._gold = None if gold is None else self._quality(gold)

    def outside_scores(self) -> dict[str, np.ndarray]:
        names = dict.fromkeys(name for _, h in self._pairs for name in h.features or ())
        return {
            name: _column((h.features or {}).get(name, 0.0 if s.sparse else None) for s, h in self._pairs)
            for name in names
        }

    def baselines(self) -> dict[str, np.ndarray]:
        """Those that every rated translation has. Under `length`, the fewer characters the better."""
        hypotheses = [hypothesis for _, hypothesis in self._pairs]
        found = {
            "length": _column(-len(h.text) for h in hypotheses),
            "mean_logprob": _column(fmean(h.logprobs) if h.logprobs else None for h in hypotheses),
        }
        if self._gold is None:  # length is a bar for scorers to clear, and no way to rank systems
            del found["length"]
        rated = self.having(())
        return {name: column for name, column in found.items() if not np.isnan(column[rated]).any()}

    def having(self, scores: Iterable[np.ndarray]) -> np.ndarray:
        """Which translations have the human score and all of these."""
        columns = [np.zeros(len(self._pairs)) if self._gold is None else self._gold, *scores]
        return ~np.isnan(np.sum(columns, axis=0))

    def rows(self, scores: Mapping[str, np.ndarray], lower: Sequence[str]) -> Rows:
        """The translations that have every score, so that all scorers are measured on the same."""
        used = self.having(scores.values())
        self._report_missing(scores, used)
        pairs = [pair for pair, use in zip(self._pairs, used, strict=True) if use]
        gold, kept = None if self._gold is None else self._gold[used], self._kept(pairs)
        negated = list(lower)
        if gold is not None and (self._gold_name in lower or is_penalty(str(self._gold_name), gold, kept)):
            gold, negated = 0.0 - gold, list(dict.fromkeys([str(self._gold_name), *lower]))
        names = _system_names(pairs)
        places = {name: n for n, name in enumerate(dict.fromkeys(filter(None, names)))}
        return Rows(
            scores={name: 0.0 - c[used] if name in lower else c[used] for name, c in scores.items()},
            gold=gold,
            kept=kept,
            source=np.array([source_key(segment) for segment, _ in pairs]),
            lists=_lists([segment for segment, _ in pairs]),
            system=np.array([places.get(name, len(places)) for name in names]),
            systems=list(places),
            negated=negated,
            left_out=int((~used).sum()),
        )

    def _quality(self, name: str) -> np.ndarray:
        return _column((hypothesis.quality or {}).get(name) for _, hypothesis in self._pairs)

    def _kept(self, pairs: Sequence[tuple[Segment, Hypothesis]]) -> np.ndarray | None:
        marks = [(hypothesis.quality or {}).get("kept") for _, hypothesis in pairs]
        for (segment, _), mark in zip(pairs, marks, strict=True):
            if mark not in (None, 0, 1):
                raise fault(segment, f"kept is 0 or 1, not {mark:g}")
        if 0 < (missing := marks.count(None)) < len(marks):
            logger.warning(f"{missing:,} of {len(marks):,} translations lack `kept`, so nothing is measured against it")
        elif not missing and len(set(marks)) == 1:
            logger.warning(f"`kept` is {marks[0]:g} for every translation, and IROC needs both 0 and 1")
        return None if missing else np.array(marks, bool)

    def _report_missing(self, scores: Mapping[str, np.ndarray], used: np.ndarray) -> None:
        columns = {**({} if self._gold is None else {str(self._gold_name): self._gold}), **scores}
        counts = Counter({name: int(np.isnan(column).sum()) for name, column in columns.items()})
        lacking = ", ".join(f"{count:,} lack {name}" for name, count in counts.most_common() if count)
        if not used.any():
            raise InputError(f"no translation has every score ({lacking}); choose fewer scorers with --only")
        if lacking:
            logger.warning(f"{(~used).sum():,} of {len(used):,} translations are left out for every scorer: {lacking}")


def sentence_scores(results: Iterable[Any]) -> np.ndarray:
    """From a model's results: each translation's confidence, or its score where the model gives no confidence."""
    return on_scale(_column(h.score if h.confidence is None else h.confidence for r in results for h in r.hypotheses))


def _column(values: Iterable[float | None]) -> np.ndarray:
    return np.array(list(values), float)


def _system_names(pairs: Sequence[tuple[Segment, Hypothesis]]) -> list[str]:
    """Empty for a translation without a system. In another language pair, a system is another one."""
    names = {languages: pair_name(languages) for languages in {segment.languages for segment, _ in pairs}}
    several = len(set(names.values())) > 1
    return [f"{h.system} ({names[s.languages]})" if several and h.system else h.system or "" for s, h in pairs]


def _lists(segments: Sequence[Segment]) -> list[np.ndarray]:
    """From each row's segment. Segments with one translation, as a table's rows are, join those with their source."""
    lists: dict[object, list[int]] = {}
    for row, segment in enumerate(segments):
        alone = len(segment.hypotheses) == 1 and segment.source is not None
        lists.setdefault((source_key(segment), segment.languages) if alone else id(segment), []).append(row)
    return [np.array(rows) for rows in lists.values() if len(rows) > 1]
