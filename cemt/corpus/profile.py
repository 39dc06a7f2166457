"""What a body of data provides beyond the translations' text, and the check that later input provides it too."""

from collections import Counter
from collections.abc import Callable, Collection

import msgspec

from cemt.corpus.languages import pair_name
from cemt.corpus.records import Hypothesis, Segment, fault
from cemt.errors import InputError

_Test = Callable[[Segment, Hypothesis], bool]


def has_end(h: Hypothesis) -> bool:
    return h.logprobs is not None and h.pieces is not None and len(h.logprobs) > len(h.pieces)


# What features may need of a record: its description, and whether a hypothesis has it.
PROVISIONS: dict[str, tuple[str, _Test]] = {
    "source": ("the source text", lambda s, h: s.source is not None),
    "rank": ("ranked lists", lambda s, h: s.ranked),
    "score": ("a score", lambda s, h: h.score is not None),
    "logprobs": ("log-probabilities", lambda s, h: h.logprobs is not None),
    "eos": (
        "an end-of-sentence log-probability",
        lambda s, h: h.finish_reason == "length" or has_end(h),  # if cut off, it is unknown
    ),
    "top_logprobs": ("top log-probabilities", lambda s, h: h.top_logprobs is not None),
    "alignment": ("an alignment or phrase spans", lambda s, h: h.alignment is not None or h.phrases is not None),
    "phrases": ("phrase spans", lambda s, h: h.phrases is not None),
}


# The pooled data sets in order, each with its languages if all its segments agree
Datasets = dict[str, tuple[str, str] | None]


def dataset_of(segment: Segment, datasets: Datasets, default: str | None = None) -> int:
    """The place of the data set that the segment or else `default` names, or of the one with its languages; or -1."""
    name = segment.dataset or default
    if name in datasets:
        return list(datasets).index(name)
    if name is not None or not segment.languages:
        return -1
    matches = [
        n for n, pair in enumerate(datasets.values()) if pair and pair_name(pair) == pair_name(segment.languages)
    ]
    return matches[0] if len(matches) == 1 else -1


class Profile(msgspec.Struct):
    """Counts over the training data. Empty hypotheses are left out: a system prints little about them."""

    lists: int = 0
    entries: int = 0  # hypotheses, the empty ones too
    longest_list: int = 0
    hypotheses: int = 0
    provided: dict[str, int] = {}
    outside_scores: dict[str, int] = {}  # the names under `features`
    sparse: bool = False
    with_references: int = 0
    datasets: Datasets = {}

    def add(self, segment: Segment) -> None:
        filled = [h for h in segment.hypotheses if h.text.strip()]
        self.lists += 1
        self.entries += len(segment.hypotheses)
        self.longest_list = max(self.longest_list, len(segment.hypotheses))
        self.hypotheses += len(filled)
        self.sparse |= segment.sparse
        self.with_references += bool(segment.references)
        if (
            segment.dataset is not None
            and self.datasets.setdefault(segment.dataset, segment.languages) != segment.languages
        ):
            self.datasets[segment.dataset] = None
        for need, (_, has) in PROVISIONS.items():
            self.provided[need] = self.provided.get(need, 0) + sum([has(segment, h) for h in filled])
        for name, count in Counter([name for h in filled for name in h.features or ()]).items():
            self.outside_scores[name] = self.outside_scores.get(name, 0) + count

    def lack(self, need: str) -> str | None:
        """Why the data does not meet a need; None if it does."""
        if need == "list":
            return None if self.longest_list > 1 else "no list is longer than one"
        if need.startswith("features."):
            what, count = need, self.hypotheses if self.sparse else self.outside_scores.get(need.partition(".")[2], 0)
        elif need in PROVISIONS:
            what, count = PROVISIONS[need][0], self.provided[need]
        else:
            raise InputError(
                f"a feature needs {need!r}; known needs are {', '.join(PROVISIONS)}, list and features.NAME"
            )
        if count == self.hypotheses:
            return None
        if not count:
            return f"the training data lacks {what}"
        return f"{self.hypotheses - count:,} of {self.hypotheses:,} training hypotheses lack {what}"

    def partly_provides(self, need: str) -> bool:
        """Some hypotheses meet the need and others do not, which is more likely a slip than meant."""
        count = self.provided.get(need) or self.outside_scores.get(need.removeprefix("features."), 0)
        return count > 0 and self.lack(need) is not None


def describe(need: str) -> str:
    return PROVISIONS[need][0] if need in PROVISIONS else need


def check_provides(segment: Segment, needs: Collection[str]) -> None:
    """Refuse a segment that lacks something the model's features are computed from."""
    filled = [h for h in segment.hypotheses if h.text.strip()]
    missing = [n for n in needs if n in PROVISIONS and not all(PROVISIONS[n][1](segment, h) for h in filled)]
    names = {need.partition(".")[2] for need in needs if need.startswith("features.")}
    if names and not segment.sparse:
        missing += sorted({f"features.{name}" for h in filled for name in names.difference(h.features or ())})
    if missing:
        raise fault(segment, f"the model is trained with {', '.join(map(describe, missing))}, which this input lacks")
