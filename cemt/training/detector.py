"""The detector's part of a run: which translations it learns from."""

import numpy as np
from rapidfuzz.fuzz import ratio

from cemt.corpus.records import Segment, source_key
from cemt.corpus.rows import Rows
from cemt.datasets.cache import Arrays, key_of
from cemt.datasets.hashing import package_hash
from cemt.datasets.records import evenly
from cemt.detector.detector import Detector
from cemt.detector.fitting import MOST_EXAMPLES, Example, fit_detector
from cemt.training.run_data import RunData

_SHARDS = 24  # that are read, of train and of the text that resources learn from
_FROM_A_LIST = 16  # correct hypotheses, from all over it: those far down stray further than the first
_RESEMBLANCE = 50  # percent of characters in common; unrelated sentences of one alphabet have about 40


def train_detector(data: RunData) -> dict[str, np.ndarray]:
    """Its arrays in a model. They depend on the data and the sentence labels alone, so a sweep's jobs share them."""
    kind, plan, labels = data.config.detector, data.plan, data.labels.get("sentence")
    if kind == "none":
        return {}

    def fit() -> Arrays:
        return fit_detector(_examples(data), kind == "lexical").arrays

    code = package_hash(("detector", "checks", "models/logistic.py", "training/detector.py"), ())
    texts = [records.digest for records in (*data.corpus.split("train"), *data.corpus.learning)]
    meaning = plan.label_keys.get("sentence"), labels and labels.meaning()
    arrays = plan.cache.fetch(key_of("detector", kind, code, texts, plan.tokenizer, *meaning), fit)
    return Detector({name: np.array(array) for name, array in sorted(arrays.items())}).to_model_arrays()


def _examples(data: RunData) -> list[Example]:
    """Labels come with whole lists, of which a shard may hold few; the thinned lists then add more references."""
    cache, labels = data.cache, data.labels.get("sentence")
    train: dict[int, Example] = {}
    extra: dict[int, Example] = {}
    for shard in evenly(data.splits["train"], _SHARDS):
        segments = shard.records.read(cache)
        lists = Rows([len(segment.hypotheses) for segment in segments])
        if labels:
            sound = labels.is_correct(np.array(shard.array("sentence")))
        else:
            sound = lists.spread(np.array([not segment.references for segment in segments])) & (lists.position == 0)
        for segment, chosen in zip(segments, lists.split(sound), strict=True):
            texts = [segment.hypotheses[n].text for n in np.flatnonzero(chosen)]
            _add(train, segment, list(evenly(texts, _FROM_A_LIST)))
    for records in evenly(data.corpus.learning, _SHARDS):
        for segment in records.read(cache):
            if records.split == "extra":
                extra[source_key(segment)] = Example(segment.source, _translation(segment), [])
            else:
                _add(train, segment, [])
    examples = list(evenly(list(train.values()), MOST_EXAMPLES))
    room = MOST_EXAMPLES - len(examples)
    return examples + list(evenly(list(extra.values()), room) if room else [])


def _add(examples: dict[int, Example], segment: Segment, sound: list[str]) -> None:
    """A reference that is unlike the translation may belong to another source."""
    if (key := source_key(segment)) not in examples:
        first = segment.hypotheses[0].text
        sound += [text for text in segment.references[:1] if ratio(text, first, processor=_squeezed) >= _RESEMBLANCE]
        examples[key] = Example(segment.source, _translation(segment), [text for text in sound if text.strip()])


def _translation(segment: Segment) -> str:
    return segment.references[0] if segment.references else segment.hypotheses[0].text


def _squeezed(text: str) -> str:
    return text.lower().replace(" ", "")
