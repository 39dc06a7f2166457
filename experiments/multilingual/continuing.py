"""The second stage: a network goes on learning from today's MT, while offsets absorb how strict each rater is."""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from cemt.corpus.chunk import Chunk, text_arrays
from cemt.corpus.records import Segment
from cemt.datasets.batch import Batch, assemble
from cemt.datasets.texts import Texts
from cemt.encoders.cached import CachedEncoder
from cemt.files import output
from cemt.labels.config import MAJOR, MINOR, SourceWordLabels, WordLabels
from cemt.models.bilingual import Bilingual
from cemt.models.predictor import Predictor
from cemt.nn.losses import auxiliary_loss, severity_loss
from experiments.multilingual.data import is_rated

logger = logging.getLogger(__name__)

AUXILIARY = ("da", "da_raw", "hter", "mqm")
_WORD_LABELS = WordLabels("given", partial=True), SourceWordLabels("given", partial=True)
_PIECES = 1400  # of one side of a batch, once padded
_MADE = ("planted", "apps")  # the first stands for every other made row too
_TOGETHER = 4  # rows of one source that share a batch


@dataclass(frozen=True)
class Settings:
    """Of one pass over the rows. Chosen on dev.

    Half of the made rows are wrong. `made_offsets`, one for each of `_MADE`, teach the networks to score those rows
    lower by as much, so that such an error falls below the usual cuts although most of today's MT is right.
    """

    share: float  # of the batches
    learning_rate: float
    made_offsets: tuple[float, float]
    locating: float  # the weight of putting the lowest word score in a major error
    ranking: float = 0.3  # the weight of ordering the translations of one source
    made_weight: float = 0.5  # of a row that is made, where one that a rater judged has 1
    weight_decay: float = 0.1


PASSES = Settings(1.0, 7e-4, (1.0, 1.5), 0.2), Settings(0.13, 4e-4, (1.0, 3.4), 0.4)


def batch_of(rows: Sequence[Segment], encoder: CachedEncoder, raters: Sequence[str] = ()) -> Batch:
    """With the rows' labels. `lists` has the place of each row's `dataset` in `raters`, or else 0."""
    chunk = Chunk(rows, "unicode")
    layout = chunk.layout() | {"words": chunk.target.keys}

    def matrix(level: str, categorical: bool) -> np.ndarray:
        return np.zeros((chunk.rows(level).size, 0), np.int64 if categorical else np.float32)

    scores = [row.hypotheses[0].quality or {} for row in rows]
    labels = {
        "sentence_correct": [quality.get("kept", np.nan) for quality in scores],
        "quality": [[quality.get(name, np.nan) for name in AUXILIARY] for quality in scores],
        "weights": np.ones(len(rows)),
    }
    for level in _WORD_LABELS:
        values = level.values(chunk, list(rows))
        labels[f"{level.level}_correct"] = np.where(np.isnan(values), np.nan, values > 0)
        labels[f"{level.level}_major"] = np.where(values <= MINOR, values == MAJOR, np.nan)
    return Batch(
        **assemble(layout.__getitem__, matrix, ("sentence", "word", "source_word")),
        **{name: torch.tensor(values, dtype=torch.float32) for name, values in labels.items()},
        lists=torch.tensor([raters.index(row.dataset) if row.dataset in raters else 0 for row in rows]),
        texts=Texts.of(encoder, text_arrays(chunk)),
    )


def grouped(rows: Sequence[Segment], sizes: Mapping[str | None, int], rng: random.Random) -> list[list[Segment]]:
    """Shuffled batches of rows of like length, in which a few translations of one source stand together.

    `sizes` has the pieces of each text. Batches of one length have as many rows, as each new shape costs time.
    """
    by_source = defaultdict(list)
    for row in rng.sample(rows, len(rows)):
        by_source[row.source].append(row)
    bunches = [found[n : n + _TOGETHER] for found in by_source.values() for n in range(0, len(found), _TOGETHER)]
    rng.shuffle(bunches)
    sized = [(max(max(sizes[r.source], sizes[r.hypotheses[0].text]) for r in bunch), bunch) for bunch in bunches]
    ordered = [(size, row) for size, bunch in sorted(sized, key=lambda pair: -pair[0]) for row in bunch]
    batches, start = [], 0
    while start < len(ordered):
        count = max(2, _PIECES // (ordered[start][0] + 6))
        batches.append([row for _, row in ordered[start : start + count]])
        start += count
    return rng.sample(batches, len(batches))


def _nll(log_odds: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    known = ~target.isnan()
    return binary_cross_entropy_with_logits(log_odds[known], target[known], weights[known], reduction="sum")


def _loss(batch: Batch, outputs: dict[str, Tensor], offsets: Tensor, scales: Tensor, settings: Settings) -> Tensor:
    """Sums over the batch, as batches of short rows have more of them; 32 rows count as 1."""
    assert batch.lists is not None and batch.quality is not None and batch.word_major is not None
    rated, kept = batch.lists >= len(_MADE), batch.correct("sentence")
    weights, offsets = (
        torch.where(rated, 1, settings.made_weight),
        torch.where(rated[:, None], offsets, offsets.detach()),
    )
    sentence = outputs["sentence"] + offsets[:, 0]
    loss = _nll(sentence, kept, weights)

    rivals = (batch.sources[:, None] == batch.sources) & (kept[:, None] > kept)
    reversals = softplus(sentence - sentence[:, None]) * rivals
    loss = loss + settings.ranking * (reversals.sum(1) / rivals.sum(1).clamp(min=1)) @ weights
    own, tied = auxiliary_loss(outputs["auxiliary"].float(), sentence, (batch.quality - scales[0]) / scales[1])
    loss = loss + 0.25 * (own + tied) * rated.sum()

    post_edited = ~batch.quality[:, AUXILIARY.index("hter")].isnan()  # few of these rows are learned from again
    for n, level in enumerate(("word", "source_word"), 1):
        words = outputs[level][:, 0] + batch.spread(level, offsets[:, n])
        each = _nll(words, batch.correct(level), batch.spread(level, torch.where(post_edited, 2, weights)))
        loss = loss + (each + severity_loss(words, getattr(batch, f"{level}_major")) * len(words)) / 20

    owner, doubt = torch.repeat_interleave(batch.lengths), (-outputs["word"].float()[:, 0]).clamp(-30, 30).exp()
    total, in_major = (torch.zeros(len(batch)).index_add(0, owner, d) for d in (doubt, doubt * (batch.word_major == 1)))
    return (loss + settings.locating * (total[in_major > 0] / in_major[in_major > 0]).log().sum()) / 32


def networks_of(predictor: Predictor) -> list[Bilingual]:
    """The members of an ensemble."""
    return [member.serving("sentence") for member in vars(predictor.serving("sentence"))["_predictors"].values()]


def train(networks: Sequence[Bilingual], rows: Sequence[Segment], encoder: CachedEncoder, checkpoints: Path) -> None:
    """Each of `PASSES` goes on from its file in the folder `checkpoints`, if it has one."""
    raters = [*_MADE, *sorted({str(row.dataset) for row in rows if is_rated(row)})]
    texts = list({text or "" for row in rows for text in (row.source, row.hypotheses[0].text)})
    sizes: dict[str | None, int] = dict(zip(texts, map(len, encoder.encoder.collator.split(texts)), strict=True))
    offsets = nn.Embedding.from_pretrained(_first_offsets(rows, raters), freeze=False)
    for number, settings in enumerate(PASSES):
        offsets.weight.data[: len(_MADE), 0] = torch.tensor(settings.made_offsets)
        batches = grouped(rows, sizes, random.Random(number))
        batches = batches[: math.ceil(settings.share * len(batches))]
        read = partial(batch_of, encoder=encoder, raters=raters)
        _one_pass(networks, offsets, batches, read, settings, checkpoints / f"pass{number + 1}.pt")


def _one_pass(
    networks: Sequence[Bilingual],
    offsets: nn.Embedding,
    batches: Sequence[Sequence[Segment]],
    read: Callable[[Sequence[Segment]], Batch],
    settings: Settings,
    checkpoint: Path,
) -> None:
    """The networks meet the same batches, so that the vectors are read once."""
    modules: Any = nn.ModuleList(network.module.train().requires_grad_() for network in networks)
    groups = [{"params": modules.parameters()}, {"params": offsets.parameters(), "lr": 5e-3, "weight_decay": 0.0}]
    optimizer = torch.optim.AdamW(groups, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 50, 1 - step / len(batches)))
    stateful: list[Any] = [modules, offsets, optimizer, schedule]
    if checkpoint.exists():
        for part, state in zip(stateful, torch.load(checkpoint), strict=True):
            part.load_state_dict(state)
    losses = []
    for step, found in list(enumerate(batches, 1))[schedule.last_epoch :]:
        torch.manual_seed(step)
        batch = read(found)
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            compared = modules[0].compare(batch)
            all_outputs = [module.weigh(batch, *compared) for module in modules]
        for network, outputs in zip(networks, all_outputs, strict=True):
            loss = _loss(batch, outputs, offsets(batch.lists), network._inputs["quality"], settings)
            loss.backward()
            nn.utils.clip_grad_norm_(network.module.parameters(), 2.0)
            losses.append(loss.item())
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % 500 == 0 or step == len(batches):
            with output(checkpoint) as file:
                torch.save([part.state_dict() for part in stateful], file)
            logger.info(f"step {step:,} of {len(batches):,}: loss {np.mean(losses[-500:]):.3f}")
    modules.eval()


def _first_offsets(rows: Sequence[Segment], raters: Sequence[str]) -> Tensor:
    """[raters, levels]. On sentences, a rater of today's MT starts at their log-odds of a pass, less the mean."""
    verdicts = defaultdict(list)
    for row in rows:
        if row.hypotheses[0].errors is not None:
            verdicts[row.dataset].append((row.hypotheses[0].quality or {})["kept"])
    usual = np.mean([verdict for found in verdicts.values() for verdict in found])
    offsets = torch.zeros(len(raters), 3)
    for n, rater in enumerate(raters[len(_MADE) :], len(_MADE)):
        share = (sum(verdicts[rater]) + 20 * usual) / (len(verdicts[rater]) + 20)
        offsets[n] = float(np.log(share / (1 - share)) - np.log(usual / (1 - usual)))
        offsets[n, 1:] -= 0 if verdicts[rater] else 1.0  # an editor changes more words than a rater marks
    return offsets
