"""Four rated sets of today's MT. No network learns from them: their dev halves choose settings and calibrate."""

import random
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

import cemt
from cemt.cache import cache_root
from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.data.wmt import WMT23, WMT24_ESA

SETS = {
    "wmt23 zh-en": (WMT23, "wmt23"),
    "wmt23 en-de": (WMT23, "wmt23"),
    "wmt24 en-cs": (WMT24_ESA, "wmt24-esa"),
    "wmt24 en-zh": (WMT24_ESA, "wmt24-esa"),
}
ROWS = 1500  # of each half of each set
SCORES = Path("runs/modern")


def rows(data: Path, name: str, split: str, count: int = ROWS) -> list[Segment]:
    """A random sample of one half, "dev" or "test", with one rated translation a segment. Samples are nested."""
    public, folder = SETS[name]
    config = DataConfig(pair=name.split()[1], root=str(data / folder))
    found = [
        replace(segment, hypotheses=[hypothesis], references=[], ranked=True)
        for half, segment in public.splits(config)
        if half == split
        for hypothesis in segment.hypotheses
    ]
    random.Random(0).shuffle(found)
    return [replace(row, id=f"{split}-{number}") for number, row in enumerate(found[:count])]


def load(model: str) -> cemt.Estimator:
    """With its encoder's vectors kept in the cache, as in training, so that no text is encoded twice."""
    estimator = cemt.load(model)
    estimator.resources.cache = cache_root()
    return estimator


def scored(data: Path, name: str, split: str, model: str = "multilingual") -> list[cemt.ScoredHypothesis]:
    """What the model says of each of `rows`. It is kept in runs/modern, under the model's fingerprint."""
    estimator = load(model)
    path = SCORES / estimator.fingerprint / f"{name.replace(' ', '-')}-{split}.json"
    if not path.exists():
        found = [result.hypotheses[0] for result in estimator.score(rows(data, name, split))]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(found))
    return msgspec.json.decode(path.read_bytes(), type=list[cemt.ScoredHypothesis])


def confidences(data: Path, name: str, split: str, model: str = "multilingual") -> np.ndarray:
    return np.array([hypothesis.confidence for hypothesis in scored(data, name, split, model)])
