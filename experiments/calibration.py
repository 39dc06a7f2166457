"""What calibration does for word confidence on test.

Run: python -m experiments.calibration DATA
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cemt
from experiments.data import iwslt, mlqe_pe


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


if __name__ == "__main__":
    main(Path(sys.argv[1]))
