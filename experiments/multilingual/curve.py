"""How many labels a new language pair takes: adapting a model of the ready-made design, and starting from nothing."""

from collections.abc import Mapping, Sequence

import cemt
from experiments.multilingual import measures
from experiments.multilingual.training import Rows

PAIRS = ("en-zh", "si-en")  # which the model that is adapted has not been trained on
SIZES = (100, 200, 500, 1000, 2000, 5000)
HELD_OUT = 1000  # rows of the training split, as MLQE-PE's test splits have far lower ratings
_TO_CALIBRATE, _MOST_TO_CALIBRATE = 0.4, 600


def point(
    start: str, labelled: Rows, splits: Mapping[str, Rows], overrides: Sequence[str] = ()
) -> dict[str, measures.Figures]:
    """Each way to use `labelled`, measured on each of `splits`. The model in `start` must have seen none of them."""
    cut = min(round(_TO_CALIBRATE * len(labelled)), _MOST_TO_CALIBRATE)
    settings = ["sentence=kept", "word=given", "trainer.resamples=0", *overrides]
    models = {"as it comes": cemt.load(start)}
    for name, way in ("from nothing", ["preset=multilingual", "features.exclude=['*']"]), ("init", [f"init={start}"]):
        models[name] = cemt.train([*way, *settings], train=labelled[cut:], dev=labelled[:cut])
    return {f"{name}, {split}": measures.rated(models[name], splits[split]) for name in models for split in splits}
