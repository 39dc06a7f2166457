"""A run's row in TensorBoard's HParams table: the swept keys, and the final metrics under final/.

The row has an event file of its own, since a reused job gets a new row in a sweep that varies other keys.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2, summary_v2
from tensorboard.summary.writer.record_writer import RecordWriter

from cemt.corpus.levels import LEVELS
from cemt.training.results import Metric, leading_metrics
from cemt.training.run_info import RunInfo
from cemt.training.schema import Config

_FILE = "events.out.tfevents.final"  # after the run's other events, which are named for the time
_METRICS = ("iroc", "nce", "cer", "pearson", "spearman", "mcc", "span_f1")


def write_row(folder: Path, info: RunInfo, config: Config, metrics: Mapping[str, Any]) -> None:
    """`metrics` is the content of the run's metrics.json."""
    settings, table, scalars = _description(config, info, metrics) | info.swept, api_pb2.Experiment(), Summary()
    # A key gets a type, so that numbers sort as numbers, but no domain, which would hide the runs outside it.
    for name, value in (info.swept or settings).items():  # more columns would push a sweep's metrics off the screen
        kind = api_pb2.DATA_TYPE_STRING if isinstance(value, str) else api_pb2.DATA_TYPE_FLOAT64
        table.hparam_infos.add(name=name, type=kind)
    for metric, split in _columns(config.dev_objective(), metrics):
        tag = f"final/{metric.level}/{split}_{'top1_' * metric.top1}{metric.key}"
        table.metric_infos.add(name=api_pb2.MetricName(tag=tag), display_name=f"{metric.level} {split} {metric.title}")
        whole = metrics.get(str(metric.level), {}).get(split, {})
        for dataset, figures in {"": whole, **whole.get("datasets", {})}.items():
            if estimate := metric.estimate(figures):
                scalars.value.add(tag=f"{tag}/{dataset}" if dataset else tag, simple_value=estimate.value)

    content = metadata.create_summary_metadata(plugin_data_pb2.HParamsPluginData(experiment=table))
    header = Summary(value=[Summary.Value(tag=metadata.EXPERIMENT_TAG, metadata=content, tensor=metadata.NULL_TENSOR)])
    folder.mkdir(exist_ok=True)
    for earlier in folder.glob(f"{_FILE}.*"):
        earlier.unlink()
    with (folder / f"{_FILE}.{time.time_ns()}").open("wb") as file:
        writer = RecordWriter(file)
        writer.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
        for summary in (header, summary_v2.hparams_pb(settings, trial_id=""), scalars):
            writer.write(Event(wall_time=time.time(), summary=summary).SerializeToString())


def _columns(objective: Metric, metrics: Mapping[str, Any]) -> list[tuple[Metric, str]]:
    """Metrics with their splits. TensorBoard takes them from any one run, so each declares all. It opens with five."""
    every = [Metric(key, level) for level in LEVELS for key in _METRICS if Metric(key).applies_to(level)]
    leading = [m for level in LEVELS if level in metrics for m in leading_metrics(level, metrics[level]["dev"])]
    columns = [(metric, "dev") for metric in (objective, *leading)] + [(objective, "test")]
    columns += [(metric, split) for split in ("dev", "test") for metric in every]
    return sorted(dict.fromkeys(columns), key=lambda column: column[0].value(metrics, column[1]) is None)


def model_name(spec: Mapping[str, Any]) -> str:
    return f"{spec['_target_'].rpartition('.')[2]} {spec.get('hidden', '')}".strip()


def _description(config: Config, info: RunInfo, metrics: Mapping[str, Any]) -> dict[str, str | float]:
    """The columns that tell lone runs apart."""
    sentence, pair = config.sentence, config.data.pair
    levels = {level: spec for level, spec in config.models().items() if level in metrics}
    bound = f"{100 * sentence.correct:g}%" if sentence.threshold is None else f"{sentence.threshold:g}"
    head = " regression" if "sentence" in levels and metrics["sentence"]["dev"].get("mae") is not None else ""
    labels = {"sentence": f"{sentence.name or sentence.measure} {bound}{head}"}
    return {
        "data": " ".join(pair) if isinstance(pair, list) else pair or config.data.name,
        "labels": " / ".join(labels.get(level) or getattr(config, level).measure for level in levels),
        "model": " / ".join(dict.fromkeys(map(model_name, levels.values()))),
        "overrides": " ".join(sorted(info.overrides, key=lambda override: override.startswith("data"))),
    }
