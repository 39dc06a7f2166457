"""What a run writes for other tools: the feature matrices, and the held-out records."""

import csv
import gzip
import io
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from cemt.corpus.chunk import rows_of
from cemt.corpus.levels import LEVELS
from cemt.corpus.records import Segment
from cemt.datasets.cached import CachedShard
from cemt.decisions.draws import Draw, renumber
from cemt.files import output
from cemt.training.run_data import RunData


def export_matrices(data: RunData, folder: Path) -> None:
    """SPLIT.LEVEL.csv.gz. `segment` counts within the split; train's rows come fold by fold, cross-fitted."""
    for split, shards in data.splits.items():
        for level in data.labels:
            with (
                output(folder / f"{split}.{level}.csv.gz") as file,
                io.TextIOWrapper(gzip.GzipFile("", "wb", 1, file, mtime=0), "utf-8", newline="") as text,
            ):
                writer = csv.writer(text, lineterminator="\n")
                for n, shard in enumerate(shards):
                    columns = _columns(data, shard, level)
                    writer.writerows([columns] if n == 0 else [])
                    writer.writerows(zip(*(column.astype(str) for column in columns.values()), strict=True))


def _columns(data: RunData, shard: CachedShard, level: str) -> dict[str, np.ndarray]:
    """A row without a label has nan in `correct`."""
    batch, task, layout = shard.load([level]), data.task, shard.layout()
    rows, correct = rows_of(level, layout), batch.correct(level).numpy()
    columns = {"segment": rows.spread(np.asarray(batch.lists)), "hypothesis": rows.spread(layout["rank"])}
    columns |= {"word": rows.position} if LEVELS[level].lengths else {"value": shard.array(level)}
    columns["correct"] = np.where(np.isnan(correct), "nan", np.where(correct > 0, "1", "0"))
    columns |= zip(task.columns[level], batch.matrix(level).numpy().T, strict=True)
    return columns | dict(zip(task.categories_of(level), batch.categories.numpy().T, strict=True))


def export_holdout(data: RunData, path: Path) -> None:
    """The part that `data.holdout` reserved, for `cemt threshold`."""
    if data.corpus.holdout:
        parts: Iterable[list[Segment]] = (records.read(data.cache) for records in data.corpus.holdout)
        if any(Draw.of(segment) for segment in data.corpus.holdout[0].read(data.cache)):
            parts = list(parts)
            renumber([segment for part in parts for segment in part])
        with output(path) as file:
            for part in parts:
                file.write(msgspec.json.Encoder().encode_lines(part))
