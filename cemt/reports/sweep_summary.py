"""A sweep's table, its ranking of single features, and its ROC curves."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import xxhash

from cemt.corpus.levels import LEVELS
from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.significance import paired_bootstrap
from cemt.reports.sweep import Row
from cemt.tables import Abbreviated, Cell, Estimate, Table, shown
from cemt.training.objective import Metric
from cemt.training.run_info import brief

_IROC = Metric("iroc")
_USUAL = [_IROC, Metric("nce"), Metric("cer"), Metric("cer_baseline")]
_IF_MEASURED = {Metric("pearson"): Metric("mae"), Metric("span_f1"): Metric("span_f1")}  # MAE stands for regression
_IMAGES = ("png", "svg", "pdf")

_Line = dict[str, Cell]  # by column


class Summary:
    """Without `level`, every level that was trained. Without `split`, test if every finished run has one, else dev.

    The first of `metrics` ranks the rows, on dev, and is the one tested. By default that is the runs' objective.
    """

    def __init__(
        self, rows: Sequence[Row], level: str | None = None, split: str | None = None, metrics: Sequence[Metric] = ()
    ) -> None:
        self._rows, self._finished = rows, [row for row in rows if row.error is None]
        runs = [run for row in self._finished for run in row.runs]
        self._split = split or ("test" if all(run.metrics["reported"] == "test" for run in runs) else "dev")
        self._levels = [k for k in LEVELS if level in (None, k) and self._measured(k)]
        if self._finished and not self._levels:
            raise InputError(f"no run has {f'{level} ' if level else ''}figures for the {self._split} split")

        if metrics:
            self._ranked_by = {k: own[0] for k in self._levels if (own := [m for m in metrics if self._has(k, m)])}
            if runs and (lacking := [m for m in metrics if not any(self._has(k, m) for k in self._levels)]):
                name = " ".join(filter(None, (lacking[0].level, lacking[0].title)))
                raise InputError(f"no run has {name} on the {self._split} split")
        else:
            objectives = {run.objective or "iroc" for run in runs}
            objective = Metric.parse(objectives.pop(), "objective") if len(objectives) == 1 else _IROC
            self._ranked_by = {k: objective if self._has(k, objective) else _IROC for k in self._levels}
            extra = [metric for metric, sign in _IF_MEASURED.items() if any(self._has(k, sign) for k in self._levels)]
            metrics = [*_USUAL, *extra, objective]
            self._levels.sort(key=lambda k: self._ranked_by[k] is not objective)
        self._levels = [k for k in self._levels if k in self._ranked_by]
        self._metrics = metrics

    def _measured(self, level: str) -> list[Row]:
        return [row for row in self._finished if row.has(level, self._split)]

    def _has(self, level: str, metric: Metric) -> bool:
        return metric.level in (None, level) and any(
            r.estimate(level, self._split, metric) for r in self._measured(level)
        )

    def _ranked(self, level: str) -> list[Row]:
        """Best on dev first. Of equals the earlier is first, as it is to a search."""
        metric = self._ranked_by[level]

        def shortfall(row: Row) -> float:
            value = row.value(level, "dev", metric)
            return math.inf if value is None else -value if metric.higher_is_better else value

        return sorted(self._measured(level), key=shortfall)

    def table(self, against: str | None = None, resamples: int = 1000) -> Table:
        """Each row is compared with the run named `against`, or else with the best on dev of those with its labels."""
        named = None if against is None else self._named(against)
        lines: list[_Line] = []
        notes = list(self._notes())
        for level in self._levels:
            best: dict[frozenset[bytes], Row] = {}  # for each set of labels
            for row in self._ranked(level):
                reference = named or best.setdefault(frozenset(map(_labels, row.outcomes(level, self._split))), row)
                datasets = row.datasets(level, self._split)
                lines.append(line := self._line(row, level) | {"data set": "all" if datasets else None})
                try:
                    line |= self._comparison(row, reference, level, resamples)
                except InputError as error:
                    notes.append(f"{_name(row).short} is not compared with {_name(reference).short} ({level}): {error}")
                lines += [self._line(row, level, dataset) for dataset in datasets]
        lines += [_head(row) for row in self._rows if row.error is not None]

        figures = [metric.title for metric in self._metrics] + [f"dev {m.title}" for m in self._ranked_by.values()]
        settings = [f"{key}=" for key in self._rows[0].settings]  # apart from the table's own columns
        columns = ["run", *settings, "level", "data set", *dict.fromkeys(figures), "runs"]
        columns += ["against", *dict.fromkeys(f"{m.title} difference" for m in self._ranked_by.values()), "p", "status"]
        cells = [[line.get(column) for column in columns] for line in lines]
        return _without_empty_columns(Table([column.removesuffix("=") for column in columns], cells, notes))

    def _line(self, row: Row, level: str, dataset: str | None = None) -> _Line:
        line = _head(row) | {"level": level, "data set": dataset}
        for metric in (metric for metric in self._metrics if metric.level in (None, level)):
            figure = row.value if metric.key == "cer_baseline" else row.estimate
            line[metric.title] = figure(level, self._split, metric, dataset)
        if self._split != "dev":
            line[f"dev {self._ranked_by[level].title}"] = row.value(level, "dev", self._ranked_by[level], dataset)
        if any(len(other.runs) > 1 for other in self._rows):
            line["runs"] = len(row.runs)
        return line

    def _notes(self) -> Iterator[str]:
        sizes = {len(row.runs) > 1 for row in self._finished}
        spreads = ["95% intervals from resampling source sentences"] * (False in sizes)
        spreads += ["± is the standard deviation over a row's runs"] * (True in sizes)
        yield "; ".join([f"{self._split.capitalize()} split", *spreads]) + "."
        if len(self._finished) > 1:
            titles = dict.fromkeys(self._ranked_by[level].title for level in self._levels)
            yield f"Each level is ranked by dev {' or '.join(titles)}."
        for row in self._finished:
            if not any(row.has(level, self._split) for level in self._levels):
                yield f"{_name(row).short} has no {' or '.join(self._levels)} figures for this split."
            if len({(run.fingerprint.data, run.fingerprint.code) for run in row.runs if run.fingerprint}) > 1:
                yield f"The runs of {_name(row).short} did not all have the same data and code."

    def _named(self, name: str) -> Row:
        for row in self._finished:
            if name in (row.name, _name(row).short, *(run.name for run in row.runs)):
                return row
        raise InputError(f"no finished run is named {name}; there are {' '.join(row.name for row in self._finished)}")

    def _comparison(self, row: Row, reference: Row, level: str, resamples: int) -> _Line:
        metric = self._ranked_by[level]
        if reference is row or row.value(level, self._split, metric) is None:
            return {}
        if not reference.has(level, self._split):
            raise InputError("only one of them has this level")
        first, second = (side.outcomes(level, self._split, metric.top1) for side in (row, reference))
        thresholds = row.thresholds(level), reference.thresholds(level)
        difference, interval, p = paired_bootstrap(
            first, second, metric.key, thresholds=thresholds, resamples=resamples
        )
        return {
            "against": _name(reference),
            f"{metric.title} difference": Estimate(difference, interval, "+.3f"),
            "p": p,
        }

    def ranking(self) -> Table:
        """Each feature on its own, from the runs with rank_features=true."""
        lines: list[list[Cell]] = [
            [run.name, level, rank, feature["name"], feature["sign"], feature["dev"], feature.get("test")]
            for row in self._finished
            for run in row.runs
            for level in self._levels
            for rank, feature in enumerate(run.metrics.get("features", {}).get(level, []), 1)
        ]
        if not lines:
            raise InputError("no finished run ranked its features: train with rank_features=true")
        return _without_empty_columns(
            Table(["run", "level", "rank", "feature", "sign", "dev IROC", "test IROC"], lines)
        )

    def curves(self) -> dict[str, Outcomes]:
        """By their name in the legend. A row of several runs is drawn from the first."""
        curves = {}
        for level in self._levels:
            for row in self._measured(level):
                words = [
                    f"{row.runs[0].name}:",
                    *map(brief, row.settings.values()),
                    level if len(self._levels) > 1 else "",
                ]
                curves[shown(" ".join(words)).removesuffix(":")] = row.outcomes(level, self._split)[0]
        return curves


def _head(row: Row) -> _Line:
    """What a row's lines all say."""
    line: _Line = {"run": _name(row)} | {f"{k}=": Abbreviated(value, brief(value)) for k, value in row.settings.items()}
    if row.error is not None:
        line["status"] = f"failed: {row.error}"
    elif kept := next((run for run in row.runs if run.later_error is not None), None):
        line["status"] = f"{kept.name} is an earlier run; the one to replace it failed: {kept.later_error}"
    return line


def _name(row: Row) -> Abbreviated:
    """Many jobs in a row are named by the first and the last, as 0-14."""
    names, parts = [run.name for run in row.runs], []

    def stretch(at: int) -> object:
        folder, _, number = names[at].rpartition("/")
        return (folder, int(number) - at) if number.isdecimal() else at

    for _, places in groupby(range(len(names)), stretch):
        group = [names[at] for at in places]
        parts += [f"{group[0]}-{group[-1].rpartition('/')[2]}"] if len(group) > 3 else group
    return Abbreviated(row.name, ",".join(parts if len(parts) <= 5 else [*parts[:2], "...", parts[-1]]))


def _labels(outcomes: Outcomes) -> bytes:
    return xxhash.xxh3_128_digest(outcomes.group.tobytes() + outcomes.correct.tobytes())


def _without_empty_columns(table: Table) -> Table:
    kept = [n for n in range(len(table.header)) if any(row[n] is not None for row in table.rows)]
    return Table([table.header[n] for n in kept], [[row[n] for n in kept] for row in table.rows], table.notes)


def save_roc(curves: Mapping[str, Outcomes], path: StrPath) -> None:
    if (kind := Path(path).suffix[1:].lower()) not in _IMAGES:
        raise InputError(f"{path}: the name of the ROC figure must end in one of .{', .'.join(_IMAGES)}")
    if not curves:
        raise InputError("no run finished, so there is no ROC curve to draw")
    from cemt.metrics.plots import roc_figure  # matplotlib is slow to import

    with output(path) as file:
        roc_figure(curves).savefig(file, format=kind, dpi=110)
