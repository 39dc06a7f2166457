"""Whether the most confident hypothesis of each list is a better translation than the first."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sacrebleu import BLEU, CHRF

from cemt.corpus.normalizing import composed
from cemt.corpus.records import Segment, checked, fault
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.results import by_confidence
from cemt.labels.alignment import Alignment, align_words
from cemt.labels.references import reference_words
from cemt.metrics.ranking import is_penalty
from cemt.tables import Cell, Estimate, Table

_HEADINGS = {"bleu": "BLEU", "chrf": "chrF", "wer": "WER"}


class Translation(NamedTuple):
    text: str  # for chrF
    words: str  # for BLEU and WER: the model's words between spaces, so that they serve any script
    quality: Mapping[str, float]

    @classmethod
    def of(cls, text: str, words: Sequence[str], quality: Mapping[str, float] | None = None) -> "Translation":
        return cls(composed(text), composed(" ".join(words)), quality or {})

    def aligned(self, references: Iterable["Translation"]) -> Alignment:
        """With the reference that takes the fewest edits."""
        return align_words((reference.words.split() for reference in references), self.words.split())


def evaluate_reranking(
    estimator: Estimator, segments: Iterable[Segment], *, gold: str | None = None
) -> dict[str, dict[str, float]]:
    """The figures of each list's "first" and "reranked" hypothesis, of the "oracle", and of any systems.

    They are corpus BLEU, chrF and WER, as fractions, where there are references, and the mean of each human score
    that every translation has. "changed" is the share of the lists where the choice is another text than the first.

    Args:
        gold: the human score by which the oracle picks each list's best. By default it is the first one, with `kept`
            last. Without any, the oracle picks the translation that is fewest edits from a reference.
    """
    chosen, references, human_scores = choose(estimator, segments, gold)
    figures = _against_references(chosen, references) if all(references) else {name: {} for name in chosen}
    for name, translations in chosen.items():
        figures[name] |= {key: fmean(t.quality[key] for t in translations) for key in human_scores}
        figures[name]["changed"] = fmean(t.text != u.text for t, u in zip(translations, chosen["first"], strict=True))
    return figures


def choose(
    estimator: Estimator, segments: Iterable[Segment], gold: str | None = None
) -> tuple[dict[str, list[Translation]], list[list[Translation]], list[str]]:
    """Each choice's translations, each segment's references, and the human scores that every translation has."""
    estimator.manifest.need_sentences("reranking")
    segments = list(checked(segments))
    human_scores = _human_scores(segments, gold)
    gold = gold or next(iter(human_scores), None)
    sign = -1 if gold and _is_penalty(segments, gold, human_scores) else 1
    chosen: dict[str, list[Translation]] = defaultdict(list)
    references = []
    for scored in estimator.run(segments):
        chunk = scored.chunk
        lists = zip(scored.segments, estimator.results(scored), chunk.lists.split(chunk.words), strict=True)
        for segment, result, words in lists:
            listed = [Translation.of(h.text, its, h.quality) for h, its in zip(segment.hypotheses, words, strict=True)]
            given = list(map(Translation.of, segment.references, reference_words(segment, chunk.split)))
            merits = [sign * t.quality[gold] if gold else -t.aligned(given).edits for t in listed]
            systems = {f"system {h.system}": n for n, h in reversed(list(enumerate(segment.hypotheses))) if h.system}
            places = {"first": 0, "reranked": by_confidence(result.hypotheses)[0], "oracle": int(np.argmax(merits))}
            for name, n in (places | dict(sorted(systems.items()))).items():
                chosen[name].append(listed[n])
            references.append(given)
    return {name: its for name, its in chosen.items() if len(its) == len(segments)}, references, human_scores


def _human_scores(segments: Sequence[Segment], gold: str | None) -> list[str]:
    """Those that every translation has, with `kept` last. Without any, every segment needs a reference."""
    if not segments:
        raise InputError("the input has no segments")
    names = sorted(segments[0].hypotheses[0].quality or (), key=lambda name: name == "kept")
    for segment in segments:
        names = [name for name in names if all(name in (h.quality or ()) for h in segment.hypotheses)]
        if gold and gold not in names:
            raise fault(segment, f"a translation has no human score {gold!r}")
    if not names and (lacking := next((segment for segment in segments if not segment.references), None)):
        raise fault(lacking, "no references, nor a human score for every translation, to measure reranking against")
    return names


def _is_penalty(segments: Sequence[Segment], gold: str, human_scores: Sequence[str]) -> bool:
    qualities = [h.quality or {} for segment in segments for h in segment.hypotheses]
    kept = np.array([quality["kept"] > 0 for quality in qualities]) if "kept" in human_scores else None
    return is_penalty(gold, np.array([quality[gold] for quality in qualities]), kept)


def _against_references(
    chosen: Mapping[str, Sequence[Translation]], references: Sequence[Sequence[Translation]]
) -> dict[str, dict[str, float]]:
    texts, words = ([[getattr(r, part) for r in given] for given in references] for part in ("text", "words"))
    bleu = BLEU(tokenize="none", force=True, references=list(zip_longest(*words)))
    chrf = CHRF(references=list(zip_longest(*texts)))
    figures = {}
    for name, translations in chosen.items():
        alignments = list(map(Translation.aligned, translations, references))
        figures[name] = {
            "bleu": bleu.corpus_score([t.words for t in translations], None).score / 100,
            "chrf": chrf.corpus_score([t.text for t in translations], None).score / 100,
            "wer": sum(each.edits for each in alignments) / max(1, sum(each.reference_length for each in alignments)),
        }
    return figures


def as_table(metrics: Mapping[str, Mapping[str, float]]) -> Table:
    """BLEU, chrF and WER are in percent, as they are usually quoted."""

    def cell(key: str, value: float) -> Cell:
        if key in _HEADINGS:
            return Estimate(100 * value, form=".2f")
        return Estimate(value, form=".0%") if key == "changed" else value

    rows: list[list[Cell]] = [[name, *map(cell, figures, figures.values())] for name, figures in metrics.items()]
    return Table(["choice", *(_HEADINGS.get(key, key) for key in metrics["first"])], rows)
