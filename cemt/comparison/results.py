"""The result of a comparison: as numbers, as tables and as a plot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from cemt.comparison.rows import Rows
from cemt.comparison.statistics import AGREEMENT, REVIEW, SYSTEM_LEVEL
from cemt.errors import InputError
from cemt.metrics.ranking import Ranking
from cemt.tables import Cell, Estimate, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADINGS = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "kendall": "Kendall",
    "iroc": "IROC",
    "pairwise_accuracy": "pairwise accuracy",
    "system_pearson": "system Pearson",
    "system_pairwise_accuracy": "system pairwise accuracy",
    "skip_review": "skips review",
    "errors_found": "errors found",
}
_SCORERS_OF_SYSTEMS = 3  # the table of MT systems has a column for so many scorers


@dataclass(repr=False)
class Comparison:
    """What `cemt.compare` returns. Printed, it is the tables of `cemt compare`.

    Attributes:
        scorers: best first, each one's metrics, with their `intervals` and its paired `tests` against the others.
        systems: best first, each MT system's mean human score (`gold`) and its mean by each scorer (`scores`).
        n, sources, left_out: the translations that were compared, their sources, and those that lacked a score.
        negated: the scores for which lower is better. All figures are of their negatives.
    """

    gold: str | None
    metric: str
    precision: float
    review: float
    n: int
    sources: int
    left_out: int
    negated: list[str]
    scorers: dict[str, dict[str, Any]]
    systems: dict[str, dict[str, Any]]
    rows: Rows = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `cemt compare --json` prints."""
        return {name: value for name, value in vars(self).items() if name != "rows"}

    def render(self, style: str = "text") -> str:
        """The tables, as text, markdown or latex."""
        return "\n".join(table.render(style) for table in self._tables())

    def __repr__(self) -> str:
        return self.render()

    def figure(self) -> "Figure":
        """For each scorer: the precision of what skips review, and the errors that review finds."""
        from cemt.metrics.plots import review_figure

        kept = self.rows.kept
        if kept is None or kept.all() or not kept.any():
            raise InputError("the plot needs the human score `kept` for every translation, with both 0 and 1")
        rankings = {name: Ranking.of(kept, self.rows.scores[name]) for name in self.scorers}
        return review_figure(rankings, self.precision, self.review)

    def _tables(self) -> list[Table]:
        overall = f"{self.n:,} translations of {self.sources:,} sources"
        overall += f", against {self.gold}." if self.gold else "."
        if any(scorer["intervals"] for scorer in self.scorers.values()):
            overall += " Brackets hold 95% intervals."
        if self.negated:
            overall += f" Lower is better for {', '.join(self.negated)}, so the figures are of the negative."
        review = (
            f"Skips review: the most that one threshold passes while {100 * self.precision:.4g}% of that is kept.",
            f"Errors found: of the translations that are not kept, those in the lowest {100 * self.review:.4g}%.",
        )
        tables = [
            self._scorer_table(AGREEMENT[:4]),
            self._scorer_table((*AGREEMENT[4:], *SYSTEM_LEVEL)),
            self._scorer_table(REVIEW, review, ".1%"),
            self._test_table(),
            self._system_table(),
        ]
        shown = [table for table in tables if table.rows and len(table.header) > 1] or [Table(["scorer"], [], [])]
        shown[0].notes = [overall, *shown[0].notes]
        return shown

    def _scorer_table(self, metrics: Sequence[str], notes: Sequence[str] = (), form: str = "z.3f") -> Table:
        defined = [key for key in metrics if any(scorer[key] is not None for scorer in self.scorers.values())]
        rows: list[list[Cell]] = [
            [name, *(None if s[key] is None else Estimate(s[key], s["intervals"].get(key), form) for key in defined)]
            for name, s in self.scorers.items()
        ]
        return Table(["scorer", *map(_HEADINGS.__getitem__, defined)], rows, notes)

    def _test_table(self) -> Table:
        """Each scorer against the best, and against the one above it."""
        names, rows = list(self.scorers), list[list[Cell]]()
        for above, name in pairwise(names):
            tests = self.scorers[name]["tests"]
            if (best := tests.get(names[0])) and above in tests:
                rows.append(
                    [name, Estimate(best["difference"], best["interval"], "+z.3f"), best["p"], tests[above]["p"]]
                )
        header = ["scorer", f"{_HEADINGS[self.metric]} less that of {names[0]}", "p", "p against the one above"]
        return Table(header, rows, ["p is two-sided, from a paired bootstrap over the sources."])

    def _system_table(self) -> Table:
        names = list(self.scorers)[:_SCORERS_OF_SYSTEMS]
        rows: list[list[Cell]] = []
        for name, system in self.systems.items():
            means = filter(None, [system["gold"], *map(system["scores"].get, names)])
            rows.append([name, system["n"], *(Estimate(each["mean"], each["interval"]) for each in means)])
        more = ["The JSON has every scorer's means."] if len(self.scorers) > len(names) else []
        return Table(["system", "n", *filter(None, [self.gold]), *names], rows, more)
