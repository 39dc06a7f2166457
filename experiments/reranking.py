"""The most confident hypothesis of each test list, against the decoder's choice or the best single system.

The intervals are those of a paired bootstrap over the segments. Run: python -m experiments.reranking DATA
"""

import sys
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
from sacrebleu import BLEU, CHRF

import cemt
from cemt.decisions.reranking import Translation, choose
from experiments.data import iwslt, splits, wmt22

LABELS = {
    "default (WERg)": [],
    "`sentence=chrf sentence.head=regression`": ["sentence=chrf", "sentence.head=regression"],
}


def gains(ours: Sequence[Translation], theirs: Sequence[Translation], references: list[list[Translation]]) -> list[str]:
    """The 95% intervals of the gain in BLEU and in chrF."""
    counts = np.random.default_rng(0).multinomial(len(ours), np.full(len(ours), 1 / len(ours)), 1000)
    intervals = []
    for metric, part in ((BLEU(tokenize="none", force=True), "words"), (CHRF(), "text")):
        streams, scores = list(zip_longest(*([getattr(r, part) for r in each] for each in references))), []
        for choice in (ours, theirs):
            statistics = np.array(metric._extract_corpus_statistics([getattr(t, part) for t in choice], streams))
            scores.append([metric._compute_score_from_stats(total).score for total in (counts @ statistics).tolist()])
        low, high = np.quantile(np.subtract(scores[0], scores[1]), [0.025, 0.975])
        intervals.append(f"{low:+.1f} to {high:+.1f}")
    return intervals


def main(data: Path) -> None:
    print(
        "| data | choice | BLEU | chrF | WER | gain in BLEU, 95% | gain in chrF, 95% |\n|---|---|--:|--:|--:|--:|--:|"
    )
    for name, overrides in (("sample", []), ("IWSLT", iwslt(data)), ("WMT22", wmt22(data))):
        test = splits(overrides)["test"]
        for n, (labels, more) in enumerate(LABELS.items()):
            estimator = cemt.train([*overrides, *more, "trainer.resamples=0"])
            metrics, (chosen, references, _) = cemt.evaluate_reranking(estimator, test), choose(estimator, test)
            rival = max(
                (key for key in metrics if key not in ("reranked", "oracle")), key=lambda key: metrics[key]["bleu"]
            )
            figures = {
                key: [f"{100 * found[m]:.1f}" for m in ("bleu", "chrf", "wer")] for key, found in metrics.items()
            }
            if n == 0:
                title = "the decoder's" if rival == "first" else f"best {rival}"
                print(f"| {name} | {title} | {' | '.join(figures[rival])} | | |")
            cells = figures["reranked"] + gains(chosen["reranked"], chosen[rival], references)
            print(f"| | reranked, {labels} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
