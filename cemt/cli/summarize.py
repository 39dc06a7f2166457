"""``cemt summarize``"""

import argparse

from cemt.corpus.levels import LEVELS
from cemt.errors import InputError
from cemt.files import output
from cemt.reports.sweep import find_runs, rows_of
from cemt.reports.sweep_summary import Summary, save_roc
from cemt.tables import STYLES
from cemt.training.results import Metric


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", metavar="RUNS", nargs="+", help="folders of sweeps or of single runs")
    add(
        "--metric",
        metavar="NAME",
        action="append",
        default=[],
        help="such as pearson or word.mcc; the first ranks, on dev, and is tested",
    )
    add("--format", choices=list(STYLES), default="text")
    add("-o", "--output", metavar="FILE", help="where the table goes (default: stdout)")
    add("--roc", metavar="FILE", help="also draw the ROC curves, as .png, .svg or .pdf")
    add("--level", choices=LEVELS, help="only this level")
    add("--split", choices=["dev", "test"], help="default: test, if every finished run has one")
    group = parser.add_mutually_exclusive_group().add_argument
    group(
        "--mean-over",
        metavar="KEY",
        action="append",
        help="average runs that differ only in KEY (default: seed and data.fold; in CSV, only with folds)",
    )
    group("--each-run", dest="mean_over", action="store_const", const=[], help="average nothing")
    add("--against", metavar="RUN", help="compare with this run (default: the best on dev with the same labels)")
    add("--resamples", metavar="N", type=int, default=1000, help="of the paired bootstrap (default: 1000)")
    add("--ranking", action="store_true", help="list each single feature's IROC, from runs with rank_features=true")


def run(args: argparse.Namespace) -> None:
    if args.resamples < 1:
        raise InputError(f"--resamples must be at least 1, not {args.resamples}")
    metrics = [Metric.parse(name.strip(), "--metric") for names in args.metric for name in names.split(",")]
    runs, mean_over = find_runs(args.runs), args.mean_over
    if mean_over is None and args.format == "csv" and not any("data.fold" in run.settings for run in runs):
        mean_over = []  # programs read a row for each run, with its seed
    summary = Summary(rows_of(runs, mean_over), args.level, args.split, metrics)
    table = summary.ranking() if args.ranking else summary.table(args.against, args.resamples, args.format != "csv")
    with output(args.output) as file:
        if args.roc:
            save_roc(summary.curves(), args.roc)
        file.write(table.render(args.format).encode())
