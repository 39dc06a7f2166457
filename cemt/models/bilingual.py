"""The network of the ready-made model. It reads an encoder's piece vectors of both sides, and any features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn.functional import softplus

from cemt.corpus.levels import LEVELS
from cemt.corpus.rows import Rows
from cemt.datasets.batch import Batch
from cemt.datasets.sentence_pairs import sentence_pairs
from cemt.datasets.shards import Shards
from cemt.datasets.texts import Pieces
from cemt.models.model import Count, Dropout, NonNegative, Positive, Size
from cemt.models.network import Network
from cemt.models.trainer import Trainer
from cemt.nn import PieceComparer, auxiliary_loss
from cemt.nn.comparer import Comparison

_STANDARDISED_ON = 20_000  # words
_PARTS_THAT_ADD_UP = 6
# For each encoder, the comparison that was scored last, under all that decides it. An ensemble's members share it.
_last_comparison: WeakKeyDictionary[Any, tuple[Any, Any]] = WeakKeyDictionary()


@dataclass(eq=False)
class Bilingual(Network):
    """It predicts sentences, words and source words at once, and learns from `sentence.auxiliary` besides.

    With a `paragraph_norm` p, a paragraph is judged by its pairs of sentences: -log P(correct) is the p-norm of theirs.
    1 multiplies their probabilities, and a large p takes the lowest. None reads the paragraph whole.
    """

    hidden: Size = 128  # this and the next three are arguments of `cemt.nn.PieceComparer`
    projection: Size = 64
    depth: Count = 3
    dropout: Dropout = 0.15
    learning_rate: Positive = 1e-3
    weight_decay: NonNegative = 0.1
    auxiliary: NonNegative = 0.5  # the weight in the loss of each auxiliary score
    adaptation: Positive = 0.1  # with `init`, the learning rate is this share of `learning_rate`
    tied: NonNegative = 0.5  # the weight in the loss of how closely the sentence's log-odds follow those scores
    paragraph_norm: Annotated[float, Meta(ge=1)] | None = None

    joint = True
    joint_levels = tuple(LEVELS)
    needs_features = False
    reads_pieces = True

    def _fit_inputs(self, train: Shards, saved: Network | None) -> dict[str, Tensor]:
        inputs, sample = super()._fit_inputs(train, saved), train.sample(_STANDARDISED_ON)
        moments = _moments(sample)
        if saved and saved._inputs["pieces"].shape == moments.shape:
            moments, self.learning_rate = saved._inputs["pieces"], self.learning_rate * self.adaptation
        if sample.quality is not None:
            inputs["quality"] = _scales(sample.quality, self.task.target(sample, "sentence"))
        return inputs | {"pieces": moments}

    def build(self) -> nn.Module:
        return _Module(self, self._inputs["pieces"])

    def loss(self, batch: Batch, outputs: dict[str, Tensor], configured: Callable[..., Tensor]) -> Tensor:
        loss = configured(batch, outputs)
        if batch.quality is None:
            return loss
        mean, deviation = self._inputs["quality"].to(loss.device)
        scores = (batch.quality - mean) / torch.where(deviation != 0, deviation, torch.nan)
        estimated, tied = auxiliary_loss(outputs["auxiliary"], outputs["sentence"], scores)
        return loss + self.auxiliary * estimated + self.tied * tied

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        super().fit(train, dev, trainer)
        self.restore(self.state())

    def state(self) -> dict[str, Tensor]:
        """The weights are kept in half precision."""
        return {name: t.cpu().half() if name.startswith("module/") else t for name, t in super().state().items()}


def _scales(scores: Tensor, target: Tensor) -> Tensor:
    """[2, kinds]: each score's mean and deviation. The deviation is negative where a higher score is a worse one."""
    mean = scores.nanmean(0)
    direction = ((scores - mean) * target[:, None]).nansum(0).sign()
    return torch.stack([mean, (scores - mean).square().nanmean(0).sqrt() * direction]).float().nan_to_num()


def _moments(sample: Batch) -> Tensor:
    """[2, layers, width]: the mean of the piece vectors, and the inverse of their deviation."""
    sums, count = torch.zeros((), dtype=torch.float64), 0
    for part in sample.split(1):
        assert part.texts is not None
        pieces = part.texts.pieces()
        states = pieces.states[pieces.mask].double()
        sums, count = sums + torch.stack([states.sum(0), states.square().sum(0)]), count + len(states)
    mean, square = sums / count
    return torch.stack([mean, (square - mean.square()).clamp(min=1e-6).rsqrt()]).float()


class _Features(nn.Module):
    """A linear map that may have no input."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(hidden, width) * 0.3 / max(width, 1) ** 0.5)

    def forward(self, matrix: Tensor) -> Tensor:
        return matrix @ self.weight.T


class _Module(nn.Module):
    def __init__(self, model: Bilingual, moments: Tensor) -> None:
        super().__init__()
        task, hidden = model.task, model.hidden
        self.paragraph_norm = model.paragraph_norm
        self.moments = nn.Buffer(moments.clone(), persistent=False)
        _, layers, width = moments.shape
        self.comparer = PieceComparer(layers, width, model.projection, hidden, model.depth, model.dropout)
        self.dropout = nn.Dropout(model.dropout)
        self.features = nn.ModuleDict(
            {level: _Features(task.width(level), hidden) for level in model.reads(task.levels)}
        )
        self.pair = nn.Sequential(nn.GELU(), nn.Linear(hidden, hidden), nn.GELU())
        self.sentence = nn.Linear(hidden, 1)
        self.auxiliary = _Features(hidden, len(task.auxiliary))
        self.taggers = nn.ModuleDict()
        for level in task.levels:
            if LEVELS[level].lengths:
                self.taggers[level] = nn.Sequential(nn.Linear(3 * hidden, hidden), nn.GELU(), nn.Linear(hidden, 1))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.training:
            return self.weigh(batch, *self.compare(batch))
        texts, device = batch.texts, self.moments.device
        assert texts is not None and texts.encoder is not None
        settings = self.paragraph_norm, device, torch.is_autocast_enabled(device.type)
        key = settings, texts.strings.tolist(), [a.tobytes() for a in (self.moments.cpu().numpy(), *texts.bounds.flat)]
        last = _last_comparison.pop(texts.encoder, None)
        if last is None or last[0] != key:
            del last  # its memory is needed for the next
            last = key, self.compare(batch)
        _last_comparison[texts.encoder] = last
        return self.weigh(batch, *last[1])

    def compare(self, batch: Batch) -> tuple[Pieces, Tensor, Comparison]:
        """The pieces of the hypotheses' parts, the hypothesis that each part belongs to, and their comparison."""
        assert batch.texts is not None
        device = self.moments.device
        dtype = torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else self.moments.dtype
        with torch.autocast(device.type, enabled=False):
            parts, rows = sentence_pairs(batch.texts) if self.paragraph_norm else (batch.texts, Rows([1] * len(batch)))
            pieces, (mean, scale) = parts.pieces(device), self.moments.to(dtype)
            states, embeddings = pieces.states.to(dtype).sub_(mean).mul_(scale), pieces.sentence_embeddings.float()
        owner = torch.from_numpy(rows.owner).to(device)
        return pieces, owner, self.comparer.compare(states, embeddings, pieces.ids, pieces.mask)

    def weigh(self, batch: Batch, pieces: Pieces, owner: Tensor, comparison: Comparison) -> dict[str, Tensor]:
        """The learned half of `forward`."""
        links = {"word": pieces.words, "source_word": pieces.source_words}
        features = {level: linear(self.dropout(batch.matrix(level))) for level, linear in self.features.items()}
        sides = {level: links[level] for level in features if level in links}
        extra = comparison.vectors.new_zeros(pieces.mask.numel(), self.sentence.in_features)
        for level, (word, piece) in sides.items():
            if batch.matrix(level).shape[1]:
                extra = extra.index_add(0, piece, features[level][word])
        vectors, summary = self.comparer.weigh(comparison, extra.unflatten(0, pieces.mask.shape))
        with torch.autocast(owner.device.type, enabled=False):  # the heads are small, and of a new shape in each batch
            pair = self.pair(summary.float() + features["sentence"][owner])
            of_parts = self.sentence(pair)[:, 0]
            outputs = {
                "sentence": _joined(of_parts, owner, self.paragraph_norm) if self.paragraph_norm else of_parts,
                "auxiliary": self.auxiliary(_means(pair, owner, len(batch))),
            }
            for level, tagger in self.taggers.items():
                (word, piece), count = sides[level], batch.rows(level)
                part = word.new_zeros(count).index_put([word], piece // vectors.shape[1] % len(pair))
                words = _means(vectors.float().flatten(0, 1).index_select(0, piece), word, count)
                outputs[level] = tagger(torch.cat([words, features[level], pair.index_select(0, part)], -1))
        return outputs


def _means(values: Tensor, owner: Tensor, count: int) -> Tensor:
    sums = values.new_zeros(count, values.shape[1]).index_add(0, owner, values)
    return sums / owner.bincount(minlength=count)[:, None]


def _joined(log_odds: Tensor, owner: Tensor, p: float) -> Tensor:
    """The log-odds of paragraphs from those of their n parts: -log P = (min(1, 6 / n) Σ (-log P_part)^p)^(1/p).

    So past six parts, length alone no longer lowers the probability.
    """
    powers, counts = softplus(-log_odds.double()).clamp(min=1e-12) ** p, owner.bincount()
    sums = powers.new_zeros(len(counts)).index_add(0, owner, powers)
    norm = (sums * (_PARTS_THAT_ADD_UP / counts).clamp(max=1)) ** (1 / p)
    return -(norm + (-(-norm).expm1()).log()).to(log_odds.dtype)
