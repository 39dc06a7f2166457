"""The ready-made model beside the published scorers and length alone, on the same rows of each test half.

python -m experiments.published_scorers DATA [MODEL]
"""

import argparse
from pathlib import Path

from msgspec.structs import replace

import cemt
from cemt.tables import Cell, Estimate, Table
from experiments import modern

_METRICS = {"iroc": "IROC", "spearman": "Spearman"}


def comparison(data: Path, name: str, model: str) -> cemt.Comparison:
    rows = modern.rows(data, name, "test")
    for row, confidence in zip(rows, modern.confidences(data, name, "test", model), strict=True):
        (hypothesis,) = row.hypotheses
        row.hypotheses = [replace(hypothesis, features={"cemt": float(confidence), **(hypothesis.features or {})})]
    return cemt.compare(rows, "mqm" if name.startswith("wmt23") else "esa", metric="iroc")


def table(comparisons: dict[str, cemt.Comparison], metric: str) -> Table:
    def cell(scorer: dict | None) -> Cell:
        return None if scorer is None else Estimate(scorer[metric], scorer["intervals"][metric])

    scorers = dict.fromkeys(scorer for each in comparisons.values() for scorer in each.scorers)
    rows: list[list[Cell]] = [[name, *(cell(c.scorers.get(name)) for c in comparisons.values())] for name in scorers]
    return Table([_METRICS[metric], *(f"{name} ({each.n:,})" for name, each in comparisons.items())], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with wmt23 and wmt24-esa")
    parser.add_argument("model", nargs="?", default="multilingual")
    args = parser.parse_args()
    comparisons = {name: comparison(args.data, name, args.model) for name in modern.SETS}
    for metric in _METRICS:
        print(table(comparisons, metric).render("markdown"))
    for name, each in comparisons.items():
        tests = each.scorers["cemt"]["tests"].items()
        gaps = ", ".join(f"{other} {test['difference']:+.3f} (p = {test['p']:.3f})" for other, test in tests)
        print(f"{name}: cemt's IROC less that of {gaps}")


if __name__ == "__main__":
    main()
