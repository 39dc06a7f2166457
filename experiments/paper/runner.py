"""Run jobs in one process, as a sweep: each distinct one once, and none that an earlier call finished."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cemt.errors import InputError
from cemt.reports.sweep import Row, Run
from cemt.training.config import resolve
from cemt.training.job import fingerprint, run_job
from cemt.training.run_folder import RunFolder
from cemt.training.run_info import RunInfo
from experiments.paper.jobs import Job

SEEDS = (0, 1, 2)
_UNSEEDED = ("cemt.models.raw.Raw", "cemt.models.naive_bayes.NaiveBayes")


def run_jobs(jobs: Sequence[Job], output: Path) -> dict[Job, Row]:
    """Each job's runs, one a seed, in OUTPUT/STUDY/CHOICES-SEED. A job that the data does not allow fails alone."""
    configs = {job: resolve(job.overrides) for job in jobs}
    fingerprint(configs[jobs[0]])  # missing data is one message, and not one for each job
    rows = {job: Row([]) for job in jobs}
    for number, (job, config) in enumerate(configs.items(), 1):
        print(f"[{number}/{len(jobs)}] {job.study} {' '.join(job.choices)}", file=sys.stderr)
        for seed in SEEDS[:1] if all(spec["_target_"] in _UNSEEDED for spec in config.models().values()) else SEEDS:
            seeded, folder = replace(config, seed=seed), output / job.study / "-".join([*job.choices, str(seed)])
            info = RunInfo([*job.overrides, f"seed={seed}"], seeded)
            with suppress(InputError), RunFolder(folder, info, output).locked() as locked:  # it keeps the error
                run_job(seeded, locked)
            result = Run.read(folder, folder.name)
            rows[job].runs.append(replace(result, error=result.later_error or result.error))
        if rows[job].error is not None:
            print(f"  failed: {rows[job].error}", file=sys.stderr)
    return rows
