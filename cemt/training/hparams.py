"""A run's row in TensorBoard's HParams table: the swept keys, and the final metrics under final/.

The row has an event file of its own, since a reused job gets a new row in a sweep that varies other keys.
"""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2, summary_v2
from tensorboard.summary.writer.record_writer import RecordWriter

from cemt.corpus.levels import LEVELS
from cemt.training.config import Config
from cemt.training.objective import Metric, leading_metrics
from cemt.training.run_info import RunInfo

_FILE = "events.out.tfevents.final"  # after the run's other events, which are named for the time
_METRICS = ("iroc", "nce", "cer", "pearson", "spearman", "mcc", "span_f1")

_Column = tuple[str, Metric]  # a split, and a metric with its level


def write_row(folder: Path, info: RunInfo, config: Config, metrics: Mapping[str, Any]) -> None:
    """`metrics` is the content of the run's metrics.json."""
    settings = _description(config, info, metrics) | info.swept
    columns = _columns(config.dev_objective(), metrics)
    table = _table(info.swept or settings, columns)  # more columns would push a sweep's metrics off the screen
    summaries = [table, summary_v2.hparams_pb(settings, trial_id=""), _scalars(columns, metrics)]
    folder.mkdir(exist_ok=True)
    for earlier in folder.glob(f"{_FILE}.*"):
        earlier.unlink()
    with (folder / f"{_FILE}.{time.time_ns()}").open("wb") as file:
        writer = RecordWriter(file)
        writer.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
        for summary in summaries:
            writer.write(Event(wall_time=time.time(), summary=summary).SerializeToString())


def _columns(objective: Metric, metrics: Mapping[str, Any]) -> list[_Column]:
    """TensorBoard takes the columns from any one run, so each declares all. It opens with the first five."""
    every = [Metric(key, level) for level in LEVELS for key in _METRICS if Metric(key).applies_to(level)]
    leading = [objective]
    for level in (level for level in LEVELS if level in metrics):
        leading += [Metric(key, level) for key in leading_metrics(level, metrics[level]["dev"])]
    first = [*(("dev", metric) for metric in leading), ("test", objective)]
    columns = dict.fromkeys([*first, *((split, metric) for split in ("dev", "test") for metric in every)])
    return sorted(columns, key=lambda column: _value(column, metrics) is None)


def _value(column: _Column, metrics: Mapping[str, Any]) -> float | None:
    split, metric = column
    return metric.value(metrics.get(str(metric.level), {}).get(split, {}))


def _tag(column: _Column) -> str:
    split, metric = column
    return f"final/{metric.level}/{split}_{'top1_' * metric.top1}{metric.key}"


def _scalars(columns: list[_Column], metrics: Mapping[str, Any]) -> Summary:
    def values() -> Iterator[tuple[str, float | None]]:
        for split, metric in columns:
            yield (tag := _tag((split, metric))), _value((split, metric), metrics)
            for name, figures in metrics.get(str(metric.level), {}).get(split, {}).get("datasets", {}).items():
                yield f"{tag}/{name}", metric.value(figures)

    return Summary(value=[Summary.Value(tag=tag, simple_value=value) for tag, value in values() if value is not None])


def _table(settings: Mapping[str, str | float], columns: list[_Column]) -> Summary:
    """A key gets a type, so that numbers sort as numbers, but no domain, which would hide the runs outside it."""
    experiment = api_pb2.Experiment()
    for name, value in settings.items():
        kind = api_pb2.DATA_TYPE_STRING if isinstance(value, str) else api_pb2.DATA_TYPE_FLOAT64
        experiment.hparam_infos.add(name=name, type=kind)
    for split, metric in columns:
        name = api_pb2.MetricName(tag=_tag((split, metric)))
        experiment.metric_infos.add(name=name, display_name=f"{metric.level} {split} {metric.title}")
    content = metadata.create_summary_metadata(plugin_data_pb2.HParamsPluginData(experiment=experiment))
    return Summary(value=[Summary.Value(tag=metadata.EXPERIMENT_TAG, metadata=content, tensor=metadata.NULL_TENSOR)])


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
