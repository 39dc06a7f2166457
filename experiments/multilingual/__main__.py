"""Train the ready-made model, or print the figures of its card. docs/multilingual.md has the method."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

from cemt.estimator.folder import MANIFEST, READY_MADE
from experiments import modern
from experiments.multilingual import data, measures, today, training
from experiments.multilingual.mlqe_test21 import TEST21

_Report = Iterator[tuple[str, measures.Figures]]
_FIRST_DEV = 0.4  # of its rows, as dev is scored after every epoch


def train(args: argparse.Namespace) -> _Report:
    """Started again, it keeps the vectors that it has encoded, and each stage goes on from its last checkpoint."""
    first = args.first or args.runs / "first" / "model"
    earlier = list(data.sample(data.rows(args.data, "train"), args.share))
    if not (first / MANIFEST).exists():
        dev = list(data.sample(data.rows(args.data, "dev"), args.share * _FIRST_DEV))
        training.first_stage(earlier, dev, args.runs / "first")
    rows, dev = (today.rows(args.data, split, args.share) for split in ("train", "dev"))
    model = training.second_stage(first, rows, args.runs)
    halves = [modern.rows(args.data, name, "dev", round(args.share * modern.ROWS)) for name in modern.SETS]
    training.ship(model, [*earlier, *rows], dev, halves, args.output)
    yield "dev", {level: trained.metrics["dev"]["iroc"] for level, trained in model.manifest.levels.items()}


def measure(args: argparse.Namespace) -> _Report:
    model = modern.load(args.model)
    for name in modern.SETS:
        rows = modern.rows(args.data, name, args.split)
        yield name, measures.modern(rows, modern.scored(args.data, name, args.split, args.model))
    yield "an unseen app", measures.app_strings(model, args.data, args.split)
    yield "sentences in a segment", measures.paragraphs(model, args.data, args.split)
    for name in measures.TWINS[: 1 + (args.split == "test")]:
        yield name, measures.twins(model, list(measures.minimal_pairs(name)))
    for pair in TEST21.pairs if args.split == "test" else ():
        yield pair, measures.post_edited(model, list(data.read(TEST21, args.data, "test", [pair])))


def main() -> None:
    tasks = {task.__name__: task for task in (train, measure)}
    parser = argparse.ArgumentParser(prog="python -m experiments.multilingual", description=__doc__)
    add = parser.add_argument
    add("task", choices=tasks)
    add("data", type=Path, help="the folder that holds the data sets")
    add("--share", type=float, default=1.0, help="of the rows to learn from")
    add("--first", type=Path, help="the model of a finished first stage")
    add("--runs", type=Path, default=Path("runs/multilingual"), help="the folder for the stages' checkpoints")
    add("--output", type=Path, default=READY_MADE / "multilingual", help="the model folder to write")
    add("--model", default="multilingual", help="the one to measure")
    add("--split", choices=("dev", "test"), default="test", help="to measure on")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    args.runs.mkdir(parents=True, exist_ok=True)
    for name, figures in tasks[args.task](args):
        shown = (f"{key} {value:.3f}" for key, value in figures.items() if value is not None)
        print(f"{name}:", ", ".join(shown), flush=True)


if __name__ == "__main__":
    main()
