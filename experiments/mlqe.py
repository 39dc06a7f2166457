"""The presets on MLQE-PE: one run for each pair and sentence target, with the word figures from the HTER run.

Run: python -m experiments.mlqe [--root FOLDER]. A finished run is reused unless something has changed.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import cemt
from experiments.data import PAIRS

SYSTEMS = {
    "log-probability": [
        "word=none",
        "model=raw",
        "features.names=[token_logprob_mean]",
        "calibration=none",
        "detector=none",
    ],
    "default": ["word=given"],
    "best": ["word=given", "preset=best"],
    "encoder": ["word=given", "preset=encoder"],
}
FIGURES = {  # the run, the level and the metric
    "DA Pearson": ("da", "sentence", "pearson"),
    "HTER Pearson": ("hter", "sentence", "pearson"),
    "word MCC": ("hter", "word", "mcc"),
    "word NCE": ("hter", "word", "nce"),
}


def metrics(args: argparse.Namespace, system: str, pair: str, target: str) -> dict[str, Any]:
    folder = args.output / system / f"{pair}-{target}"
    data = ["data=mlqe_pe", f"data.pair={pair}", *([f"data.root={args.root}"] if args.root else [])]
    cemt.train([*data, "sentence=given", f"sentence.name={target}", *SYSTEMS[system], "reuse=true"], output=folder)
    return json.loads((folder / "metrics.json").read_text())


def table(args: argparse.Namespace) -> Iterator[Sequence[str]]:
    yield ["figure", "model", *args.pairs, "mean"]
    yield ["---", "---", *["--:"] * (len(args.pairs) + 1)]
    for title, (target, level, name) in FIGURES.items():
        for system in args.systems:
            runs = [metrics(args, system, pair, target) for pair in args.pairs]
            if level in runs[0]:
                values = [run[level][args.split][name] for run in runs]
                yield [title, system, *(f"{value:.3f}" for value in values), f"**{mean(values):.3f}**"]
                title = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, help="a copy of the MLQE-PE repository (default: download its archives)")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["log-probability", "default", "best"])
    parser.add_argument("--pairs", nargs="+", choices=PAIRS, default=PAIRS)
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="the split to report")
    parser.add_argument("-o", "--output", type=Path, default=Path("runs/mlqe"), help="the folder for the runs")
    for row in table(parser.parse_args()):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
