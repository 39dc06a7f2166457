"""A sweep's table, its ranking of single features, and its ROC curves."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from cemt.corpus.levels import LEVELS
from cemt.errors import InputError
from cemt.files import StrPath, output
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.summary import paired_bootstrap
from cemt.reports.sweep import Row
from cemt.tables import Cell, Estimate, Table, shown
from cemt.training.results import Metric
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
                raise InputError(f"no run has {lacking[0]} on the {self._split} split")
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
        return metric.applies_to(level) and any(r.estimate(level, self._split, metric) for r in self._measured(level))

    def _ranked(self, level: str) -> list[Row]:
        """Best on dev first. Of equals the earlier is first, as it is to a search."""
        metric = self._ranked_by[level]

        def shortfall(row: Row) -> float:
            value = row.value(level, "dev", metric)
            return math.inf if value is None else -value if metric.higher_is_better else value

        return sorted(self._measured(level), key=shortfall)

    def table(self, against: str | None = None, resamples: int = 1000, abbreviate: bool = True) -> Table:
        """Each row is compared with the run named `against`, or else with the best on dev of those with its labels."""
        named = None if against is None else self._named(against)
        lines: list[_Line] = []
        notes = list(self._notes())
        for level in self._levels:
            best: dict[frozenset[int], Row] = {}  # by the hashes of their labels
            for row in self._ranked(level):
                labels = (each.group.tobytes() + each.correct.tobytes() for each in row.outcomes(level, self._split))
                reference = named or best.setdefault(frozenset(map(hash, labels)), row)
                head, datasets = _head(row, abbreviate), row.datasets(level, self._split)
                line = head | self._figures(row, level) | {"data set": "all" if datasets else None}
                try:
                    if reference is not row and row.estimate(level, self._split, self._ranked_by[level]):
                        line |= self._comparison(row, reference, level, resamples)
                        line["against"] = reference.short_name if abbreviate else reference.name
                except InputError as error:
                    notes.append(f"{row.short_name} is not compared with {reference.short_name} ({level}): {error}")
                lines += [line, *(head | self._figures(row, level, dataset) for dataset in datasets)]
        lines += [_head(row, abbreviate) for row in self._rows if row.error is not None]

        columns = ["run", *(f"{key}=" for key in self._rows[0].settings), "level", "data set"]
        columns += [metric.title for metric in self._metrics] + [f"dev {m.title}" for m in self._ranked_by.values()]
        columns += ["runs", "against", *(f"{m.title} difference" for m in self._ranked_by.values()), "p", "status"]
        return _table(columns, lines, notes)

    def _figures(self, row: Row, level: str, dataset: str | None = None) -> _Line:
        line: _Line = {"level": level, "data set": dataset}
        for metric in (metric for metric in self._metrics if metric.applies_to(level)):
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
                yield f"{row.short_name} has no {' or '.join(self._levels)} figures for this split."
            if len({(run.fingerprint.data, run.fingerprint.code) for run in row.runs if run.fingerprint}) > 1:
                yield f"The runs of {row.short_name} did not all have the same data and code."

    def _named(self, name: str) -> Row:
        for row in self._finished:
            if name in (row.name, row.short_name, *(run.name for run in row.runs)):
                return row
        raise InputError(f"no finished run is named {name}; there are {' '.join(row.name for row in self._finished)}")

    def _comparison(self, row: Row, reference: Row, level: str, resamples: int) -> _Line:
        if not reference.has(level, self._split):
            raise InputError("only one of them has this level")
        metric, thresholds = self._ranked_by[level], (row.thresholds(level), reference.thresholds(level))
        first, second = (side.outcomes(level, self._split, metric.top1) for side in (row, reference))
        test = paired_bootstrap(first, second, metric.key, thresholds=thresholds, resamples=resamples)
        return {f"{metric.title} difference": Estimate(test.difference, test.interval, "+.3f"), "p": test.p}

    def ranking(self) -> Table:
        """Each feature on its own, from the runs with rank_features=true."""
        lines: list[_Line] = []
        for run, level in product((run for row in self._finished for run in row.runs), self._levels):
            for rank, feature in enumerate(run.metrics.get("features", {}).get(level, []), 1):
                figures = {"sign": feature["sign"], "dev IROC": feature["dev"], "test IROC": feature.get("test")}
                lines.append({"run": run.name, "level": level, "rank": rank, "feature": feature["name"]} | figures)
        if not lines:
            raise InputError("no finished run ranked its features: train with rank_features=true")
        return _table(list(lines[0]), lines)

    def curves(self) -> dict[str, Outcomes]:
        """By their name in the legend. A row of several runs is drawn from the first."""
        curves = {}
        for level in self._levels:
            for row in self._measured(level):
                words = [*map(brief, row.settings.values()), level if len(self._levels) > 1 else ""]
                name = shown(f"{row.runs[0].name}: {' '.join(words)}").removesuffix(":")
                curves[name] = row.outcomes(level, self._split)[0]
        return curves


def _head(row: Row, abbreviate: bool) -> _Line:
    """What all lines of a row say. A setting's column ends in =, to keep it apart from the table's own."""
    line: _Line = {f"{key}=": brief(value) if abbreviate else value for key, value in row.settings.items()}
    line["run"] = row.short_name if abbreviate else row.name
    if row.error is not None:
        line["status"] = f"failed: {row.error}"
    elif kept := next((run for run in row.runs if run.later_error is not None), None):
        line["status"] = f"{kept.name} is an earlier run; the one to replace it failed: {kept.later_error}"
    return line


def _table(columns: Sequence[str], lines: Sequence[_Line], notes: Sequence[str] = ()) -> Table:
    """Without the columns that no line fills."""
    kept = [column for column in dict.fromkeys(columns) if any(line.get(column) is not None for line in lines)]
    return Table([column.removesuffix("=") for column in kept], [list(map(line.get, kept)) for line in lines], notes)


def save_roc(curves: Mapping[str, Outcomes], path: StrPath) -> None:
    if (kind := Path(path).suffix[1:].lower()) not in _IMAGES:
        raise InputError(f"{path}: the name of the ROC figure must end in one of .{', .'.join(_IMAGES)}")
    if not curves:
        raise InputError("no run finished, so there is no ROC curve to draw")
    from cemt.metrics.plots import roc_figure  # matplotlib is slow to import

    with output(path) as file:
        roc_figure(curves).savefig(file, format=kind, dpi=110)
