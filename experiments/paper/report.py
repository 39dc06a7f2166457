"""Our tables beside the paper's, the verdicts, and the two ROC figures."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from cemt.files import output
from cemt.reports.sweep_summary import Summary, save_roc
from cemt.tables import Cell, Table
from experiments.paper.findings import FINDINGS, Contrast
from experiments.paper.results import SPLIT, Results
from experiments.paper.verdicts import examine, overall

# Our name for each row, its title, and the figures that Blatz et al. (2004) print for it
_TABLE2 = {  # baseline CER; the classifier's IROC, CER and NCE; the regression's IROC and CER
    "nist 0.05": ("NIST 5%", 0.0321, 0.800, 0.0321, 0.0918, 0.757, 0.0310),
    "nist 0.3": ("NIST 30%", 0.325, 0.763, 0.2710, 0.1562, 0.762, 0.2720),
    "werg 0.05": ("WERg 5%", 0.0565, 0.818, 0.0557, 0.1694, 0.741, 0.0554),
    "werg 0.3": ("WERg 30%", 0.325, 0.734, 0.2895, 0.1209, 0.723, 0.2904),
}
_TABLE3 = {  # IROC
    "all": ("All", 0.763),
    "base": ("Base", 0.746),
    "bd": ("BD", 0.754),
    "bi": ("BI", 0.712),
    "s": ("S", 0.687),
    "t": ("T", 0.751),
    "st": ("ST", 0.746),
    "no_nbest": ("All but N-best", None),
    "best_single": ("best single", 0.648),
}
_TABLE4 = {  # IROC and CER
    "prior": ("word prior alone", None, None),
    "any": ("any", 0.707, 0.308),
    "model1": ("Model 1", 0.699, 0.312),
    "source": ("source", 0.695, 0.319),
    "target": ("target", 0.689, 0.325),
    "smt_based": ("SMT-based", 0.673, 0.331),
    "target_language": ("target-language", 0.668, 0.331),
    "top_three": ("top three", 0.733, 0.292),
    "all": ("all", 0.736, 0.296),
    "any_frequency": ("any, as a frequency", None, None),
    "source_frequency": ("source, as a frequency", None, None),
    "top_three_frequency": ("top three, with frequencies", None, None),
}
_TABLE4_BASELINE = 0.362
_FIGURE2 = {"raw": ("best single",), "naive_bayes": ("naive Bayes",)} | {
    f"mlp{n}": (f"MLP{n}",) for n in (0, 5, 10, 20)
}
_TABLE5 = {"pos": ("Pos", 0.734, 0.15), "wer": ("WER", 0.703, 0.43), "per": ("PER", 0.766, 0.64)}  # IROC, correct share

_DEFAULT_TASKS = [  # title, job, level
    ("NIST 30%", "nist", "sentence"),
    ("WERg 30%", "werg", "sentence"),
    ("Pos", "pos", "word"),
    ("WER", "wer", "word"),
    ("PER", "nist", "word"),
]


def _table2(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for task, (title, baseline, *published) in _TABLE2.items():
        nll, regression = (f"table2 {task} {head} mlp20" for head in ("nll", "regression"))
        ours = [
            results.cell(nll, metric, interval=metric == "iroc")
            for metric in ("cer_baseline", "iroc", "cer_oracle", "nce")
        ]
        ours += [results.cell(regression, "iroc", interval=True), results.cell(regression, "cer_oracle")]
        rows += [[title, "ours", *ours], [None, "paper", baseline, *published]]
    header = ["task", "", "baseline CER", "classifier IROC", "CER", "NCE", "regression IROC", "CER"]
    return Table(header, rows, ["Ours is MLP20. As in the paper, this table's CER has its threshold tuned on test."])


def _widths(results: Results) -> Table:
    widths = ["mlp0", "mlp5", "mlp10", "mlp20"]
    rows = [
        [title, kind, *(results.cell(f"table2 {task} {head} {width}", "iroc") for width in widths)]
        for task, (title, *_) in _TABLE2.items()
        for head, kind in (("nll", "classifier"), ("regression", "regression"))
    ]
    return Table(["task", "head", *map(str.upper, widths)], rows)


def _table3(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for row, (title, iroc) in _TABLE3.items():
        side = f"table3 {row}"
        count = 1 if row == "best_single" else results.feature_count(side)
        rows.append([title, count, iroc, results.cell(side, "iroc", interval=True), results.cell(side, "nce")])
    return Table(["features", "count", "paper's IROC", "IROC", "NCE"], rows)


def _ranking(results: Results) -> Table:
    if (row := results.row("table3 best_single")).error is not None:
        return Table(["status"], [[f"failed: {row.error}"]])
    ranking = Summary([row]).ranking()
    return Table(ranking.header[2:], [line[2:] for line in ranking.rows[:5]])


def _table4(results: Results) -> Table:
    rows: list[list[Cell]] = [
        ["baseline", None, 0.5, 0.5, _TABLE4_BASELINE, results.cell("table4 prior", "cer_baseline")]
    ]
    for row, (title, iroc, cer) in _TABLE4.items():
        side = f"table4 {row}"
        count = 0 if row == "prior" else results.feature_count(side)
        rows.append([title, count, iroc, results.cell(side, "iroc", interval=True), cer, results.cell(side, "cer")])
    return Table(["features", "count", "paper's IROC", "IROC", "paper's CER", "CER"], rows)


def _figure2(results: Results) -> Table:
    rows = [
        [
            title,
            *(results.cell(f"figure2 {row}", metric, interval=metric == "iroc") for metric in ("iroc", "nce", "cer")),
        ]
        for row, (title,) in _FIGURE2.items()
    ]
    return Table(["model", "IROC", "NCE", "CER"], rows)


def _table5(results: Results) -> Table:
    rows = [
        [
            title,
            iroc,
            results.cell(f"table5 {row}", "iroc", interval=True),
            share,
            results.cell(f"table5 {row}", "correct_share"),
        ]
        for row, (title, iroc, share) in _TABLE5.items()
    ]
    return Table(["labels", "paper's IROC", "IROC", "paper's correct share", "correct share"], rows)


def _defaults(results: Results) -> Table:
    rows = [
        [title, *(results.cell(f"default {job}", metric, level=level, interval=True) for metric in ("iroc", "nce"))]
        for title, job, level in _DEFAULT_TASKS
    ]
    return Table(["task", "IROC", "NCE"], rows)


def _claim(contrast: Contrast) -> str:
    low, high = contrast.claim
    return f"above {low:g}" if high == math.inf else f"below {high:g}" if low == -math.inf else f"{low:g} to {high:g}"


def _verdicts(results: Results) -> tuple[Table, Table]:
    verdicts: list[list[Cell]] = []
    contrasts: list[list[Cell]] = []
    obstacles: dict[str, None] = {}
    for number, finding in enumerate(FINDINGS, 1):
        evidence = examine(finding, results)
        verdicts.append([number, finding.text, overall(evidence)])
        for part in evidence:
            contrast = part.contrast
            contrasts.append([number, contrast.first, contrast.second, _claim(contrast), part.difference, part.verdict])
            if part.obstacle:
                obstacles[part.obstacle] = None
    header = ["finding", "first", "second", "claim", "first less second", "verdict"]
    return Table(["", "finding", "verdict"], verdicts), Table(header, contrasts, list(obstacles))


def _draw(results: Results, study: str, titles: Mapping[str, tuple], path: Path) -> Iterator[str]:
    """The first seed's curves. Yields the Markdown that shows them, unless every job failed."""
    finished = {
        title: f"{study} {row}" for row, (title, *_) in titles.items() if not results.row(f"{study} {row}").error
    }
    if finished:
        save_roc({title: results.outcomes(side)[0] for title, side in finished.items()}, path)
        yield f"![ROC curves of the first seed]({path.name})\n"


def write_report(results: Results, folder: Path) -> Table:
    """Write report.md and its figures into `folder`, and return the verdicts."""
    verdicts, contrasts = _verdicts(results)
    tables = {
        "Verdicts": verdicts,
        "Contrasts": contrasts,
        "Table 2: sentences": _table2(results),
        "Table 2: IROC by hidden units": _widths(results),
        "Table 3: groups of sentence features, NIST 30%": _table3(results),
        "The five single features that are best on dev": _ranking(results),
        "Table 4: word features, naive Bayes, PER": _table4(results),
        "Word models, PER": _figure2(results),
        "Table 5: word labels, MLP20": _table5(results),
        "The default configuration": _defaults(results),
    }
    parts = [
        "# The studies of Blatz et al. (2004)\n",
        f"The {SPLIT} split; means over the seeds, with 95% intervals from resampling source sentences.\n",
        *(f"## {title}\n\n{table.render('markdown')}" for title, table in tables.items()),
        "## Figures 1 and 2\n",
        *_draw(results, "table3", _TABLE3, folder / "figure1.png"),
        *_draw(results, "figure2", _FIGURE2, folder / "figure2.png"),
    ]
    with output(folder / "report.md") as file:
        file.write("\n".join(parts).encode())
    return verdicts
