"""The built-in sentence measures."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from cemt.corpus.normalizing import composed
from cemt.corpus.records import Hypothesis, Segment, fault
from cemt.corpus.rows import ratio
from cemt.labels.measures import Examples, measure
from cemt.labels.nist import Nist, count_ngrams
from cemt.labels.references import reference_words
from cemt.labels.ter import ter as compiled_ter


@measure("its WERg against the references, {case}", better="lower", bounds=(0, 1))
def werg(examples: Examples) -> np.ndarray:
    """(S + D + I) / (H + S + D + I), lowest over the references; 0 where both texts are empty."""
    references = examples.references
    lengths = references.text.lengths
    return np.min([ratio(a.edits, lengths[chosen] + a.insertions) for chosen, a in references.alignments()], axis=0)


@measure(
    "its NIST against the references, {case}",
    better="higher",
    bounds=(0, math.inf),
    fit=lambda examples: count_ngrams(examples.references),
    load=Nist,
)
def nist(examples: Examples) -> np.ndarray:
    return examples.learned(examples.references)


@measure("its chrF against the references, {case}", better="higher", bounds=(0, 1))
def chrf(examples: Examples) -> np.ndarray:
    from sacrebleu import CHRF

    lists = (([h.text for h in segment.hypotheses], segment.references) for segment in examples.references.segments)
    return _sacrebleu(partial(CHRF, lowercase=examples.labels.lowercase), lists)


@measure("its BLEU against the references, {case}", better="higher", bounds=(0, 1))
def bleu(examples: Examples) -> np.ndarray:
    """On cemt's words, so that it serves any script."""
    from sacrebleu import BLEU

    chunk = examples.chunk
    references = (map(" ".join, reference_words(segment, chunk.split)) for segment in examples.references.segments)
    lists = zip(chunk.lists.split([" ".join(words) for words in chunk.words]), references, strict=True)
    return _sacrebleu(partial(BLEU, lowercase=examples.labels.lowercase, tokenize="none", effective_order=True), lists)


@measure("its TER against the references, {case}", better="lower", bounds=(0, 1))
def ter(examples: Examples) -> np.ndarray:
    return compiled_ter(examples.references)


_HOW_TO_GIVE_KEPT = (
    ". Give it as a column named kept: 1 where the translation keeps the meaning, else 0. Post-edits do not say that;"
    " to use those, adapt the model to them: cemt train init=multilingual sentence=ter"
)


def _has_score(labels: Any, segment: Segment, hypothesis: Hypothesis) -> bool:
    return labels.name in (hypothesis.quality or ())


@measure("its given {name}", applies=_has_score)
def given(examples: Examples) -> list[float]:
    name, values = vars(examples.labels)["name"], []
    for segment, h in examples.hypotheses:
        if not h.quality or name not in h.quality:
            others = f"; it has {', '.join(h.quality)}" if h.quality else ""
            raise fault(segment, f"no quality.{name}{others}{_HOW_TO_GIVE_KEPT if name == 'kept' else ''}")
        values.append(h.quality[name])
    return values


def _sacrebleu(make_metric: Callable[..., Any], lists: Iterable[tuple[list[str], Iterable[str]]]) -> np.ndarray:
    """From each segment's hypotheses and references. The metric prepares the references once for the list."""
    values = []
    for hypotheses, references in lists:
        metric = make_metric(references=[[composed(reference)] for reference in references])
        scores = {text: metric.corpus_score([composed(text)], None).score for text in set(hypotheses)}
        values += [scores[text] for text in hypotheses]
    return np.minimum(np.array(values) / 100, 1)
