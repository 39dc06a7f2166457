"""What calibration does for word confidence on test, and what `cemt calibrate` does after a shift in the labels.

Run: python -m experiments.calibration DATA
"""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cemt
from cemt.formats import jsonl
from experiments.data import iwslt, mlqe_pe, splits

ADAPTED_ON = 300  # segments


def show(name: str, figures: Mapping[str, Any]) -> None:
    cells = (f"{figures[key]:.3f}" for key in ("nce", "calibration_error", "brier", "iroc"))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def on_test(overrides: list[str], level: str) -> dict[str, Any]:
    return cemt.inspect(cemt.train([*overrides, "trainer.resamples=0"]))["levels"][level]["metrics"]["test"]


def main(data: Path) -> None:
    print("| | NCE | calibration error | Brier score | IROC |\n|---|--:|--:|--:|--:|")
    bayes = [*mlqe_pe(data, "ro-en"), "sentence=none", "word=given", "model=naive_bayes"]
    show("ro-en words, naive Bayes, `calibration=none`", on_test([*bayes, "calibration=none"], "word"))
    show("ro-en words, naive Bayes", on_test(bayes, "word"))
    show("IWSLT words, default model", on_test(iwslt(data), "word"))

    parts = splits(mlqe_pe(data, "ro-en"))
    with tempfile.TemporaryDirectory() as folder:
        with (train := Path(folder) / "train.jsonl").open("wb") as file:
            jsonl.write(parts["train"], file)
        labels = ["sentence=given", "sentence.name=hter", "sentence.threshold=0.3", "word=given"]
        before = cemt.train(["data=files", f"data.train={train}", *labels])
    after = cemt.calibrate(before, parts["dev"][:ADAPTED_ON])
    metrics = [estimator.evaluate(parts["test"], resamples=0) for estimator in (before, after)]
    for level in ("sentence", "word"):
        show(f"ro-en {level}s, tuned on part of train", metrics[0][level])
        show(f"the same after `cemt calibrate` on {ADAPTED_ON} of dev", metrics[1][level])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
