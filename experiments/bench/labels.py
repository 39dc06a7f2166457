"""WERg and NIST against a loop over jiwer and NLTK, TER against sacrebleu, and the rates of all sentence labels."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import jiwer
import numpy as np
from nltk.translate.nist_score import sentence_nist
from sacrebleu import TER

from cemt.corpus.chunk import Chunk, runs
from cemt.corpus.records import Segment
from cemt.datasets.records import SHARD_SIZE
from cemt.labels.config import SentenceLabels
from cemt.labels.nist import Nist, count_ngrams
from cemt.labels.references import References
from experiments.bench import synthetic
from experiments.bench.measuring import Figure, Setup, speed_up, timed

_HYPOTHESES = {"werg and nist": 20_000, "chrf": 5000, "bleu": 5000, "ter": 1000}


def _labels(segments: Sequence[Segment], *measures: str) -> np.ndarray:
    """[measures, hypotheses], from text, a shard at a time as in training."""
    nist = None
    if "nist" in measures:
        first_only = [Segment(source=s.source, references=s.references, hypotheses=s.hypotheses[:1]) for s in segments]
        nist = Nist(count_ngrams(References(Chunk(first_only, "none"), first_only, lowercase=True)))
    shards = ((Chunk(run, "none"), run) for run in runs(segments, SHARD_SIZE))
    return np.hstack([[SentenceLabels(name).values(chunk, run, nist) for name in measures] for chunk, run in shards])


def _peer(segments: Sequence[Segment]) -> list[float]:
    """Only WERg is returned: NLTK's NIST is another formula, and serves for timing."""
    wergs = []
    for segment in segments:
        references = [reference.split() for reference in segment.references]
        for hypothesis in segment.hypotheses:
            wergs.append(min(jiwer.mer(reference, hypothesis.text) for reference in segment.references))
            words = hypothesis.text.split()
            sentence_nist(references, words, min(5, len(words)))
    return wergs


def _sacrebleu_ter(segments: Sequence[Segment]) -> list[float]:
    metrics = ((TER(references=[[reference] for reference in s.references]), s.hypotheses) for s in segments)
    return [min(1, ter.corpus_score([h.text], None).score / 100) for ter, hypotheses in metrics for h in hypotheses]


def _ngrams(text: str) -> Counter[tuple[str, ...]]:
    words = text.split()
    return Counter(tuple(words[i : i + n]) for n in range(1, 6) for i in range(len(words) - n + 1))


def _plain_nist(segments: Sequence[Segment]) -> Iterator[float]:
    """The definition, one n-gram at a time."""
    counts = Counter[tuple[str, ...]]()
    for reference in (reference for segment in segments for reference in segment.references):
        counts.update(_ngrams(reference) + Counter({(): len(reference.split())}))
    for segment in segments:
        allowed = Counter[tuple[str, ...]]()
        for reference in segment.references:
            allowed |= _ngrams(reference)
        expected = np.mean([len(reference.split()) for reference in segment.references])
        for hypothesis in segment.hypotheses:
            length, matched = len(hypothesis.text.split()), (_ngrams(hypothesis.text) & allowed).items()
            score = sum(n * math.log2(counts[g[:-1]] / counts[g]) / (length - len(g) + 1) for g, n in matched)
            yield score * 0.5 ** (math.log(min(1, length / expected)) / math.log(1.5)) ** 2


def _lists(hypotheses: int) -> list[Segment]:
    size = min(hypotheses, synthetic.LIST_SIZE)
    return list(synthetic.segments(hypotheses // size, seed=0, list_size=size))


def run(setup: Setup) -> Iterator[Figure]:
    inputs = {name: _lists(setup.count(count)) for name, count in _HYPOTHESES.items()}
    _labels(_lists(2), "werg", "nist", "chrf", "ter")  # imports and compiles
    _peer(_lists(2))

    segments = inputs.pop("werg and nist")
    (werg, nist), ours = timed(partial(_labels, segments, "werg", "nist"))
    expected, theirs = timed(partial(_peer, segments))
    np.testing.assert_allclose(werg, expected, atol=1e-12)
    np.testing.assert_allclose(nist, list(_plain_nist(segments)), rtol=1e-5)
    yield speed_up(f"WERg and NIST of {len(werg):,} hypotheses, against jiwer and NLTK", ours, theirs, 20)
    yield Figure("werg and nist labels", f"{len(werg) / ours:,.0f} hypotheses a second")
    for measure, segments in inputs.items():
        values, seconds = timed(partial(_labels, segments, measure))
        yield Figure(f"{measure} labels", f"{values.size / seconds:,.0f} hypotheses a second")
        if measure == "ter":
            expected, theirs = timed(partial(_sacrebleu_ter, segments))
            np.testing.assert_allclose(values[0], expected, atol=1e-12)
            yield speed_up(f"TER of {values.size:,} hypotheses, against sacrebleu", seconds, theirs, 30)
