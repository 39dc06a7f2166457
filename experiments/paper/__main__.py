"""Run every study of the paper, and give a verdict on each of its findings. The same command resumes."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from cemt.errors import InputError
from cemt.training.config import resolve
from experiments.paper.jobs import jobs
from experiments.paper.report import write_report
from experiments.paper.results import Results
from experiments.paper.runner import run_jobs


def reproduce(overrides: Sequence[str], output: Path | None) -> None:
    planned, data = list(jobs(overrides)), resolve(overrides).data
    if data.name == "files" and data.test is None:
        raise InputError("the verdicts need data.test: dev has chosen each model, so it would flatter them")
    folder = (output or Path("runs", "paper", data.name)).expanduser()
    rows = run_jobs(planned, folder)
    if all(row.error is not None for row in rows.values()):
        raise InputError(f"every job failed; the first: {rows[planned[0]].error}")
    print(write_report(Results(rows), folder).render("text"))
    print(f"Tables, contrasts and figures: {folder / 'report.md'}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m experiments.paper", description=__doc__)
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", help="as for `cemt train`, such as data=wmt22")
    parser.add_argument("-o", "--output", metavar="FOLDER", type=Path, help="default: runs/paper/DATA")
    args = parser.parse_intermixed_args(argv)
    try:
        reproduce(args.overrides, args.output)
    except (InputError, OSError) as error:
        print(f"paper: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("paper: interrupted; the same command resumes", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
