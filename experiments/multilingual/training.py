"""The run of `cemt train` that makes the ready-made model, and what is done to it before it is shipped."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import cemt
from cemt.data import mlqe_pe
from cemt.estimator import folder
from cemt.estimator.drift import Norms
from experiments.multilingual.data import is_rated

AUXILIARY = "sentence.auxiliary=[da,da_raw,hter,mqm]"
OVERRIDES = (
    *("preset=multilingual", "features.exclude=['*']", "detector=surface"),
    *("sentence=kept", AUXILIARY),
    *("word=given", "word.partial=true", "source_word=given", "source_word.partial=true"),
    *("trainer.batch_size=32", "trainer.epochs=2", "trainer.resamples=0"),
)
PRESET = ("preset=multilingual", "sentence=given", "sentence.name=da", "sentence.auxiliary=[hter,da_raw]", "word=given")

Rows = Sequence[cemt.Segment]


def train(rows: Rows, dev: Rows, run: Path | None, overrides: Sequence[str] = ()) -> cemt.Estimator:
    """The rows are mixed and lose their data set's name, so that one calibration serves all input."""
    mixed = _unnamed(rows)
    random.Random(0).shuffle(mixed)
    return cemt.train([*OVERRIDES, *overrides], run, train=mixed, dev=_unnamed(dev))


def ship(model: cemt.Estimator, rows: Rows, dev: Rows, place: Path) -> None:
    """Calibrated on real translations, without the planted errors.

    It is meant for any language, so it keeps no picture of its training text to warn by. And it knows again only the
    sources that people rated: a string such as "Save" is in everyone's files.
    """
    model = cemt.calibrate(model, _unnamed([row for row in dev if is_rated(row)]))
    model.manifest.norms = Norms()
    _choose_word_threshold(model, [row for row in dev if row.dataset in mlqe_pe.PAIRS])
    model.save(place)
    contents, rated = folder.read(place, False), [model.sources.key(row) for row in (*rows, *dev) if is_rated(row)]
    known = {name: np.intersect1d(contents.training[name], rated) for name in ("sources", "tuned")}
    manifest = replace(contents.manifest, fingerprint="")
    folder.write(place, contents._replace(manifest=manifest, training={**contents.training, **known}))


def _choose_word_threshold(model: cemt.Estimator, dev: Rows) -> None:
    """For the best MCC within a pair, on average. Over the pool, telling the pairs apart would count too."""
    pairs = []
    for name in {row.dataset for row in dev}:
        rows = [row for row in dev if row.dataset == name]
        words = [word.confidence for result in model.score(rows) for word in result.hypotheses[0].words]
        pairs.append(([tag == "OK" for row in rows for tag in row.hypotheses[0].tags], words))
    level, scores = model.manifest.levels["word"], np.linspace(-3, 5, 81)
    means = [np.mean([cemt.metrics.mcc(*pair, cut) or 0 for pair in pairs]) for cut in level.confidence(scores)]
    level.thresholds["mcc"] = float(scores[np.argmax(means)])


def _unnamed(rows: Rows) -> list[cemt.Segment]:
    return [replace(row, dataset=None) for row in rows]
