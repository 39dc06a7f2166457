"""A sweep from a cold cache, against the same sweep with a cache for each job."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from experiments.bench.measuring import Figure, Setup
from experiments.bench.process import run_cemt

JOBS = ("sentence=werg,nist", "sentence.head=nll,regression", "model.hidden=0,5,10,20", "word=none")


def _sweep(overrides: Sequence[str], folder: Path, cache: str) -> tuple[list[dict[str, Any]], float]:
    usage = run_cemt("train", "-m", *overrides, f"hydra.sweep.dir={folder}", f"extraction.cache={folder}/{cache}")
    paths = sorted(folder.glob("*/metrics.json"), key=lambda path: int(path.parent.name))
    return [json.loads(path.read_text()) for path in paths], usage.seconds


def run(setup: Setup, jobs: Sequence[str] = JOBS) -> Iterator[Figure]:
    shared, ours = _sweep([*setup.lists, *jobs], setup.work / "shared", "cache")
    apart, theirs = _sweep([*setup.lists, *jobs], setup.work / "apart", "cache-${hydra:job.num}")
    if [job["sentence"] for job in shared] != [job["sentence"] for job in apart]:
        raise AssertionError("a shared cache changed the metrics")
    shards = apart[0]["shards_extracted"]
    once, each = (sum(job["shards_extracted"] for job in sweep) / shards for sweep in (shared, apart))
    yield Figure(
        f"extractions in a sweep of {len(shared)} jobs, against a cache a job",
        f"{once:g} against {each:g} ({ours:.0f} s against {theirs:.0f} s)",
        "1",
        once == 1,
    )
