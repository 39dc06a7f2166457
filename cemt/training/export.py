"""What a run writes for other tools: the feature matrices, and the held-out records."""

import csv
import gzip
import io
from pathlib import Path

import msgspec
import numpy as np

from cemt.corpus.rows import Rows
from cemt.datasets.shards import CachedShard
from cemt.files import output
from cemt.training.fitting import Fitting
from cemt.training.preparation import Prepared


def export_matrices(fitting: Fitting, folder: Path) -> None:
    """SPLIT.LEVEL.csv.gz. `segment` counts within the split; train's rows come fold by fold, cross-fitted."""
    for split, shards in fitting.splits.items():
        for level in fitting.manifest.levels:
            with (
                output(folder / f"{split}.{level}.csv.gz") as file,
                io.TextIOWrapper(gzip.GzipFile("", "wb", 1, file, mtime=0), "utf-8", newline="") as text,
            ):
                writer = csv.writer(text, lineterminator="\n")
                for n, shard in enumerate(shards):
                    columns = _columns(fitting, shard, level)
                    writer.writerows([columns] if n == 0 else [])
                    writer.writerows(zip(*(column.astype(str) for column in columns.values()), strict=True))


def _columns(fitting: Fitting, shard: CachedShard, level: str) -> dict[str, np.ndarray]:
    batch, task, rank = shard.load([level]), fitting.manifest.task, shard.array("layout", "rank")
    segment = fitting.prepared.plan.cache.array(shard.records.key, "positions")[np.cumsum(rank == 0) - 1]
    if level == "sentence":
        columns = {"segment": segment, "hypothesis": rank, "value": shard.array("values")}
    else:
        words = Rows(batch.lengths.numpy())
        columns = {"segment": words.spread(segment), "hypothesis": words.spread(rank), "word": words.position}
    columns["correct"] = batch.correct(level).int().numpy()
    columns |= zip(task.columns[level], batch.matrix(level).numpy().T, strict=True)
    return columns | dict(zip(task.categories if level == "word" else [], batch.categories.numpy().T, strict=True))


def export_holdout(prepared: Prepared, path: Path) -> None:
    """The part that `data.holdout` reserved, for `cemt threshold`."""
    if prepared.corpus.holdout:
        with output(path) as file:
            for records in prepared.corpus.holdout:
                file.write(msgspec.json.Encoder().encode_lines(records.read(prepared.plan.cache)))
