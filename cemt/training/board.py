"""What TensorBoard shows of a run."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from cemt.features.feature import LEVELS
from cemt.metrics.outcomes import Outcomes
from cemt.metrics.plots import reliability_figure, roc_figure
from cemt.training.config import Config

_FINAL = [(level, split, name) for level in LEVELS for split in ("dev", "test") for name in ("nce", "cer", "iroc")]


class Board:
    def __init__(self, folder: Path) -> None:
        self._writer = SummaryWriter(str(folder))

    def close(self) -> None:
        self._writer.close()

    def add_epoch(self, member: str, epoch: int, figures: Mapping[str, float]) -> None:
        for tag, value in figures.items():
            self._writer.add_scalar(f"{tag}/{member}" if member else tag, value, epoch)
        self._writer.flush()

    def add_results(
        self, config: Config, overrides: Sequence[str], metrics: Mapping[str, Any], outcomes: Mapping[str, Outcomes]
    ) -> None:
        split = metrics["reported"]
        for level in config.models():
            rows = outcomes[f"{level}.{split}"]
            if metrics[level][split]["iroc"] is not None:
                self._writer.add_figure(f"{level}/{split}_roc", roc_figure({split: rows}), close=False)
                if rows.probability is not None:
                    self._writer.add_figure(f"{level}/{split}_reliability", reliability_figure(rows), close=False)

        # HParams takes its columns from one run, so every run declares the same ones, whatever its models and levels.
        final = {f"final/{k}_{s}_{name}": metrics.get(k, {}).get(s, {}).get(name) for k, s, name in _FINAL}
        for summary in hparams(_settings(config, overrides), dict.fromkeys(final, math.nan)):
            self._writer._get_file_writer().add_summary(summary)
        for tag, value in final.items():
            if value is not None:
                self._writer.add_scalar(tag, value, 0)


def _settings(config: Config, overrides: Sequence[str]) -> dict[str, Any]:
    specs, data = config.models(), config.data

    def of_models(key: str) -> str:
        return " / ".join(dict.fromkeys(str(spec.get(key, "-")).rpartition(".")[2] for spec in specs.values()))

    return {
        "model": of_models("_target_"),
        "hidden": of_models("hidden"),
        "sentence": config.sentence.name or config.sentence.measure,
        "head": config.sentence.head,
        "word": config.word.measure,
        "data": data.pair or data.name,
        "seed": config.seed,
        "overrides": " ".join(o for o in overrides if not o.startswith("data")),
    }
