"""Train the ready-made model, or print the figures of its card. docs/multilingual.md has the method."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import cemt
from cemt.data import critical_errors, mlqe_pe, mlqe_test21, mqm_ted
from cemt.estimator.folder import READY_MADE
from experiments.multilingual import curve, data, measures, training

_Report = Iterator[tuple[str, measures.Figures]]
_SPLITS = {"train": 1, "dev": 0.4}  # and how much of each is taken; dev is scored after every epoch


def _rows(args: argparse.Namespace) -> Iterator[list[cemt.Segment]]:
    return (list(data.sample(data.rows(args.data, split), args.share * part)) for split, part in _SPLITS.items())


def train(args: argparse.Namespace) -> _Report:
    rows, dev = _rows(args)
    model = training.train(rows, dev, args.runs / "run", ["model.seeds=3", *args.overrides])
    training.ship(model, rows, dev, READY_MADE / "multilingual")
    yield "dev", measures.rated(cemt.load(READY_MADE / "multilingual"), list(data.read(mlqe_pe, args.data, "dev")))


def measure(args: argparse.Namespace) -> _Report:
    model = cemt.load(args.model)
    for name in measures.TWINS:
        yield name, measures.twins(model, list(measures.minimal_pairs(name)))
    for module, split in ((mlqe_test21, "test"), (mlqe_pe, "test"), (mqm_ted, "dev"), (critical_errors, "dev")):
        for pair in module.PAIRS:
            rows = list(data.read(module, args.data, split, [pair]))
            yield f"{module.__name__.rpartition('.')[2]} {pair}", measures.rated(model, rows)


def labels(args: argparse.Namespace) -> _Report:
    start = args.runs / "without"
    if not start.exists():
        rows, dev = (data.without(split, curve.PAIRS) for split in _rows(args))
        training.ship(training.train(rows, dev, None, ["model=bilingual", *args.overrides]), rows, dev, start)
    for pair in curve.PAIRS:
        own, test = (list(data.read(mlqe_pe, args.data, split, [pair])) for split in ("train", "test"))
        own.sort(key=data.draw)
        splits = {"held out": own[-curve.HELD_OUT :], "test": test}
        for size in curve.SIZES:
            for name, figures in curve.point(str(start), own[:size], splits, ["model=bilingual"]).items():
                yield f"{pair}, {size} labels, {name}", figures


def adapt(args: argparse.Namespace) -> _Report:
    """Half of each unseen pair's 1,000 rows are a team's labels, and the other half is measured."""
    for pair in mlqe_test21.PAIRS:
        rows = sorted(data.above_average(list(data.read(mlqe_test21, args.data, "test", [pair]))), key=data.draw)
        half, settings = len(rows) // 2, [training.AUXILIARY, *args.overrides]
        for name, figures in curve.point(args.model, rows[:half], {"other half": rows[half:]}, settings).items():
            yield f"{pair}, {name}", figures


def preset(args: argparse.Namespace) -> _Report:
    """This is `cemt train data=mlqe_pe data.pair=all` under these settings, on a share of its rows."""
    rows, dev = (list(data.sample(data.assessed(args.data, split), args.share)) for split in ("train", "dev"))
    test = list(data.assessed(args.data, "test"))
    settings = [*training.PRESET, "trainer.batch_size=32", "detector=none", *args.overrides]
    model = cemt.train(settings, args.runs / "preset", train=rows, dev=dev, test=test)
    sentences, words = (model.metrics[level]["test"]["datasets"] for level in ("sentence", "word"))
    for pair in mlqe_pe.PAIRS:
        yield pair, {"pearson": sentences[pair]["pearson"], "word_mcc": words[pair]["mcc"]}


def main() -> None:
    tasks = {task.__name__: task for task in (train, measure, labels, adapt, preset)}
    parser = argparse.ArgumentParser(prog="python -m experiments.multilingual", description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("overrides", nargs="*", help="for cemt train")
    parser.add_argument("--data", type=Path, help="a folder with mlqe-pe and mqm-ted (default: download them)")
    parser.add_argument("--share", type=float, default=1.0, help="of the rows to learn from")
    parser.add_argument("--model", default="multilingual", help="the one to measure or adapt")
    parser.add_argument("--runs", type=Path, default=Path("runs/multilingual"), help="the folder for the runs")
    args = parser.parse_intermixed_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for name, figures in tasks[args.task](args):
        print(
            f"{name}:", ", ".join(f"{k} {value:.3f}" for k, value in figures.items() if value is not None), flush=True
        )


if __name__ == "__main__":
    main()
