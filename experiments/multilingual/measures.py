"""The figures of the ready-made model's card."""

import csv
import gzip
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from cemt import Estimator, Hypothesis, ScoredHypothesis, Segment, Span, metrics
from cemt.corpus.levels import LEVELS
from experiments.multilingual import apps

Figures = dict[str, float | None]

TWINS = ("minimal_pairs_dev.tsv", "minimal_pairs_test.tsv")  # the design was chosen with the first
_PARAGRAPHS = 20  # of each length


def scored(model: Estimator, rows: Sequence[Segment]) -> list[ScoredHypothesis]:
    return [result.hypotheses[0] for result in model.score(rows, watch=model.watch())]


def _confidences(found: Iterable[ScoredHypothesis]) -> np.ndarray:
    return np.array([hypothesis.confidence for hypothesis in found])


def _kept(rows: Iterable[Segment]) -> np.ndarray:
    return np.array([(row.hypotheses[0].quality or {})["kept"] == 1 for row in rows])


def modern(rows: Sequence[Segment], found: Sequence[ScoredHypothesis]) -> Figures:
    """For one of `experiments.modern`'s sets."""
    kept, confidence = _kept(rows), _confidences(found)
    figures: Figures = {
        "kept": float(kept.mean()),
        "mean confidence": float(confidence.mean()),
        "IROC of length": metrics.iroc(kept, [-len(hypothesis.text) for hypothesis in found]),
        "IROC": metrics.iroc(kept, confidence),
        "calibration error": metrics.calibration_error(kept, confidence),
    }
    if rows[0].hypotheses[0].errors is None:
        return figures
    errors, predicted = [row.hypotheses[0].errors or [] for row in rows], [h.errors or [] for h in found]
    hits, chances, touched = [], [], []
    for marked, spans, hypothesis in zip(errors, predicted, found, strict=True):
        majors = [error for error in marked if error.severity == "major" and error.start < error.end]
        if majors and (words := hypothesis.words):
            inside = [_overlaps(word.start, word.end, majors) for word in words]
            hits.append(inside[np.argmin([word.confidence or 0 for word in words])])
            chances.append(np.mean(inside))
            touched += [_overlaps(error.start, error.end, spans) for error in majors]
    return figures | {
        "least confident word in a major error": float(np.mean(hits)),
        "by chance": float(np.mean(chances)),
        "major errors that a mark touches": float(np.mean(touched)),
        "span F1": metrics.span_f1(errors, predicted),
    }


def _overlaps(start: int, end: int, spans: Iterable[Span]) -> bool:
    return any(span.side == "translation" and span.start < end and start < span.end for span in spans)


def app_strings(model: Estimator, data: Path, split: str) -> Figures:
    """An app that it has not learned from: its own translations, and those of strings that differ in one word."""
    rows = list(apps.rows(data, split, *apps.MEASURED))
    kept, confidence = _kept(rows), _confidences(scored(model, rows))
    cut = float(np.quantile(confidence[~kept], 0.93))
    return {
        "IROC": metrics.iroc(kept, confidence),
        "the cut that accepts 7% of siblings": cut,
        "good accepted there": float((confidence[kept] > cut).mean()),
        "good accepted at 0.7": float((confidence[kept] >= 0.7).mean()),
        "siblings accepted at 0.7": float((confidence[~kept] >= 0.7).mean()),
    }


def paragraphs(model: Estimator, data: Path, split: str) -> Figures:
    """Tatoeba's pairs of eight words or more, joined into segments. Then one translation is made an unrelated one."""
    with gzip.open(data / "tatoeba-zh-en" / "cmn.tsv.gz", "rt", encoding="utf-8-sig") as file:
        pairs = [line.split("\t")[:2] for line in file if len(line.split("\t")[0].split()) >= 8][split == "test" :: 2]
    rng, figures = random.Random(0), Figures()
    for count in (1, 10, 40):
        sound, flawed, places = [], [], []
        for _ in range(_PARAGRAPHS):
            (unrelated, _), *drawn = rng.sample(pairs, count + 1)
            texts, source, at = [text for text, _ in drawn], "".join(text for _, text in drawn), rng.randrange(count)
            sound.append(Segment(source=source, hypotheses=[Hypothesis(" ".join(texts))]))
            text = " ".join([*texts[:at], unrelated, *texts[at + 1 :]])
            flawed.append(Segment(source=source, hypotheses=[Hypothesis(text)]))
            places.append((text.index(unrelated), text.index(unrelated) + len(unrelated)))
        found = scored(model, flawed)
        lowest = [min(h.words or (), key=lambda word: word.confidence or 0).start for h in found]
        figures[f"{count} sound"] = float(_confidences(scored(model, sound)).mean())
        figures[f"{count} with one unrelated"] = float(_confidences(found).mean())
        figures[f"{count}, lowest word in it"] = float(
            np.mean([a <= w < b for w, (a, b) in zip(lowest, places, strict=True)])
        )
        figures[f"{count}, marked"] = float(
            np.mean([_overlaps(*p, h.errors or ()) for p, h in zip(places, found, strict=True)])
        )
    return figures


def post_edited(model: Estimator, rows: Sequence[Segment]) -> Figures:
    """For MLQE-PE. Words are judged at the model's threshold "mcc", from dev."""
    given, found = [row.hypotheses[0] for row in rows], scored(model, rows)
    figures = {"DA Spearman": metrics.spearman([(h.quality or {})["da"] for h in given], _confidences(found))}
    for name, trained in model.manifest.levels.items():
        level = LEVELS[name]
        if level.tags and level.output:
            tags = [tag == "OK" for h in given for tag in getattr(h, level.tags)]
            words = [word.confidence for h in found for word in getattr(h, level.output)]
            figures[f"{level.noun} MCC"] = metrics.mcc(tags, words, trained.shown_threshold("mcc") or 0)
    return figures


def twins(model: Estimator, rows: Sequence[Segment]) -> Figures:
    """For each kind of error, how often a flawed row, whose `meta` names it, scores below the sound one before it."""
    confidence, below = _confidences(scored(model, rows)), defaultdict(list)
    for n, row in enumerate(rows):
        if row.meta:
            below[row.meta].append(confidence[n] < confidence[n - 1])
    below["all"] = [outcome for found in below.values() for outcome in found]
    return {kind: float(np.mean(found)) for kind, found in below.items()}


def minimal_pairs(name: str) -> Iterable[Segment]:
    """Model-written twins, for `twins`."""
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            yield Segment(source=row["source"], hypotheses=[Hypothesis(row["sound"])])
            yield Segment(source=row["source"], hypotheses=[Hypothesis(row["flawed"])], meta=row["kind"])
