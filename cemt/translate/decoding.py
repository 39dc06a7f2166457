"""Finding translations and scoring them.

A search yields only texts. Forced decoding then scores them as it would anyone's, so a translation has the same
pieces and log-probabilities however it was found.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from msgspec.structs import replace

from cemt.corpus.limits import MAX_HYPOTHESES, too_long
from cemt.corpus.records import Hypothesis, Segment, changed, fault, validate
from cemt.errors import InputError
from cemt.translate.system import Ids, System

logger = logging.getLogger(__name__)

_BATCH_SIZE = 16


@dataclass(frozen=True)
class Search:
    """A beam search for the `nbest` likeliest translations or, with `sample`, that many draws."""

    nbest: int = 1
    beam: int | None = None  # None: as wide as `nbest`, and at least 4
    sample: bool = False
    temperature: float = 1.0
    seed: int = 0
    max_length: int = 256  # in pieces, with the end of the sentence

    def __post_init__(self) -> None:
        if not 1 <= self.nbest <= MAX_HYPOTHESES:
            raise InputError(f"nbest is {self.nbest}; it must be from 1 to {MAX_HYPOTHESES:,}")
        if self.max_length < 1:
            raise InputError(f"the maximum length is {self.max_length}; it must be at least 1")
        if not 0 < self.temperature < math.inf:
            raise InputError(f"the temperature is {self.temperature}; it must be above 0")
        if self.sample and self.beam is not None:
            raise InputError("sampling has no beam; choose one or the other")
        if not self.sample and self.temperature != 1:
            raise InputError("a temperature applies only to sampling")
        if self.width < self.nbest:
            raise InputError(f"a beam of {self.beam} cannot give {self.nbest} hypotheses")

    @property
    def width(self) -> int:
        """How many sequences the model extends for each source."""
        if self.sample:
            return self.nbest
        return max(self.nbest, 4) if self.beam is None else self.beam

    def options(self) -> dict[str, Any]:
        """Settings for `generate`. The beam seeks the plain sum of log-probabilities, which is the score reported."""
        if self.sample:
            return {"do_sample": True, "num_return_sequences": self.nbest, "temperature": self.temperature, "top_k": 0}
        if self.width == 1:
            return {}
        return {"num_beams": self.width, "num_return_sequences": self.nbest, "length_penalty": 0.0}


def translate(
    system: System,
    segments: Iterable[Segment],
    search: Search | None = None,
    *,
    top_logprobs: int = 0,
    batch_size: int = _BATCH_SIZE,
) -> Iterator[Segment]:
    """Yield each segment with the system's translations as its hypotheses, scored and best first."""
    found = _searched(system, segments, search or Search(), batch_size)
    for segment in force(system, found, top_logprobs=top_logprobs, batch_size=batch_size):
        segment.hypotheses.sort(key=lambda hypothesis: -(hypothesis.score or 0))
        yield segment


def force(
    system: System, segments: Iterable[Segment], *, top_logprobs: int = 0, batch_size: int = _BATCH_SIZE
) -> Iterator[Segment]:
    """Yield a copy of each segment whose hypotheses have the system's `score`, `pieces` and log-probabilities.

    Everything else stays, the order of the hypotheses too. `batch_size` counts hypotheses.
    """
    if not 0 <= top_logprobs <= len(system.tokenizer):
        raise InputError(f"top_logprobs is {top_logprobs}; it must be from 0 to {len(system.tokenizer):,}")
    if batch_size < 1:
        raise InputError(f"the batch size is {batch_size}; it must be at least 1")
    for batch in _batches(segments, batch_size, lambda segment: len(segment.hypotheses)):
        pairs = []
        for segment in batch:
            source, targets = _pieces(system, segment, segment.hypotheses)
            if len(source) > (trained := system.tokenizer.model_max_length):
                cause = f"the source and prompt take {len(source):,} pieces, and the model was trained on {trained:,}"
                logger.warning("%s; it reads them all, but may do badly", fault(segment, cause))
            pairs += [(source, target) for target in targets]
        parts = (pairs[start : start + batch_size] for start in range(0, len(pairs), batch_size))
        scores = (fields for part in parts for fields in _scores(system, part, top_logprobs))
        for segment in batch:
            yield validate(changed(segment, hypotheses=[replace(h, **next(scores)) for h in segment.hypotheses]))


def check_fit(system: System, segments: Iterable[Segment], forced: bool) -> None:
    """Refuse now what the model has no room for, rather than after hours of decoding."""
    for segment in segments:
        _pieces(system, segment, segment.hypotheses if forced else ())


def _pieces(system: System, segment: Segment, hypotheses: Sequence[Hypothesis] = ()) -> tuple[Ids, list[Ids]]:
    """The ids of the source inside the prompt, and of each hypothesis, if the model has room for them."""
    if segment.source is None:
        raise fault(segment, "no source, which the translation model needs")
    if cause := too_long(segment):
        raise fault(segment, cause)
    source, targets = system.source_ids(segment.source), [system.target_ids(h.text) for h in hypotheses]
    if (positions := system.positions) is not None:
        room = positions - len(system.lead(source))
        if len(source) > positions or room < 1:
            raise fault(segment, f"the source and prompt take {len(source):,} pieces of the model's {positions:,}")
        if (longest := max(map(len, targets), default=0)) > room:
            raise fault(segment, f"a translation of {longest:,} pieces; the model has room for {room:,}")
    return source, targets


def _searched(system: System, segments: Iterable[Segment], search: Search, batch_size: int) -> Iterator[Segment]:
    stops = set(system.stops)
    for number, batch in enumerate(_batches(segments, batch_size, lambda segment: search.width)):
        sources = [_pieces(system, segment)[0] for segment in batch if not _blank(segment)]
        sequences = iter(_generated(system, sources, search, seed=hash((search.seed, number))) if sources else ())
        for segment in batch:
            found = [] if _blank(segment) else [next(sequences) for _ in range(search.nbest)]
            hypotheses = [
                Hypothesis(system.text(ids), finish_reason="length" if stops.isdisjoint(ids) else None) for ids in found
            ]
            if unfinished := sum(stops.isdisjoint(ids) for ids in found):
                cause = f"{unfinished} of {len(found)} translations reached the limit of {len(found[0])} pieces"
                logger.warning("%s, and are cut short", fault(segment, cause))
            if not search.sample:  # a beam can reach one text by two segmentations; among samples, repeats are evidence
                hypotheses = list({h.text: h for h in hypotheses}.values())
            yield validate(changed(segment, hypotheses=hypotheses or [Hypothesis("")], ranked=True, sparse=False))


def _generated(system: System, sources: list[Ids], search: Search, seed: int) -> list[Ids]:
    length, device = search.max_length, system.model.device
    if system.positions is not None:
        length = min(length, system.positions - max(len(system.lead(source)) for source in sources))
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        torch.manual_seed(seed)
        return system.generate(sources, max_new_tokens=length, **search.options())


def _blank(segment: Segment) -> bool:
    return segment.source is not None and not segment.source.strip()


@torch.inference_mode()
def _scores(system: System, pairs: Sequence[tuple[Ids, Ids]], top: int) -> Iterator[dict[str, Any]]:
    """For each source and target, the fields of a hypothesis that forced decoding sets."""
    sources, targets = zip(*pairs, strict=True)
    for target, logits in zip(targets, system.logits(sources, targets), strict=True):
        logs = logits.float().log_softmax(dim=-1)
        logprobs = [*logs[range(len(target)), target].tolist(), logs[-1, system.ends].max().item()]
        yield {
            "score": sum(logprobs),
            "pieces": system.tokenizer.convert_ids_to_tokens(target),
            "logprobs": logprobs,
            "top_logprobs": logs.topk(top).values.tolist() if top else None,
        }


def _batches(segments: Iterable[Segment], size: int, weight: Callable[[Segment], int]) -> Iterator[list[Segment]]:
    """Runs of segments that weigh at most `size` together; a heavier segment goes alone."""
    batch: list[Segment] = []
    total = 0
    for segment in segments:
        if batch and total + weight(segment) > size:
            yield batch
            batch, total = [], 0
        batch.append(segment)
        total += weight(segment)
    if batch:
        yield batch
