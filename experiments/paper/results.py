"""The runs of all studies, looked up as findings.py names them."""

import json
from collections.abc import Mapping

from cemt.errors import InputError
from cemt.metrics.outcomes import Outcomes
from cemt.reports.sweep import Row
from cemt.tables import Cell
from cemt.training.results import Metric
from experiments.paper.jobs import Job

SPLIT = "test"
_LEVELS = {"table2": "sentence", "table3": "sentence", "table4": "word", "figure2": "word", "table5": "word"}


class Results:
    def __init__(self, rows: Mapping[Job, Row]) -> None:
        self._rows = rows

    def row(self, side: str) -> Row:
        """All runs of the jobs that `side`, such as "table2 nll mlp5,mlp10", names."""
        study, *wanted = side.split()
        runs = [
            run
            for job, row in self._rows.items()
            if job.study == study and all(set(either.split(",")) & set(job.choices) for either in wanted)
            for run in row.runs
        ]
        if not runs:
            raise KeyError(f"no job is {side}")
        return Row(runs)

    def outcomes(self, side: str) -> list[Outcomes]:
        if (row := self.row(side)).error is not None:
            raise InputError(f"{side}: {row.error}")
        return row.outcomes(_LEVELS[side.split()[0]], SPLIT)

    def feature_count(self, side: str) -> int | None:
        """How many of the features that a job asked for the data allowed."""
        if (row := self.row(side)).error is not None:
            return None
        return len(json.loads((row.runs[0].folder / "model" / "model.json").read_bytes())["features"])

    def cell(self, side: str, metric: str, *, level: str | None = None, interval: bool = False) -> Cell:
        if (row := self.row(side)).error is not None:
            return "failed"
        estimate = row.estimate(level or _LEVELS[side.split()[0]], SPLIT, Metric(metric))
        if estimate is None:
            return "undefined"
        return estimate._replace(deviation=None) if interval else estimate.value
