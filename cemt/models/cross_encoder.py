"""A pretrained encoder that reads source and translation together, and is tuned to predict every level."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from cemt.corpus.levels import LEVELS
from cemt.datasets.batch import Batch
from cemt.datasets.texts import Texts
from cemt.models.model import Count, Dropout, NonNegative, Positive, Size
from cemt.models.network import Network


@dataclass(eq=False)
class CrossEncoder(Network):
    """The heads read the encoder's states, and any features that the run has."""

    encoder: str  # a folder, or a name on the Hugging Face hub with an optional `@revision`
    layers: Count | None = 2  # how many of its top layers are tuned; None for all
    lora: Count = 0  # the rank of the adapters that tune them; 0 tunes their own weights
    encoder_learning_rate: Positive | None = None  # None: 1e-4, or 1e-3 with LoRA
    hidden: Size = 128  # the width of the heads
    dropout: Dropout = 0.1
    learning_rate: Positive = 1e-3  # of the heads
    weight_decay: NonNegative = 0.01

    joint = True
    joint_levels = tuple(LEVELS)
    needs_features = False
    reads_text = True
    batch_size = 16
    warmup_steps = 30
    max_gradient_norm = 1.0
    _last_texts = None

    def build(self) -> nn.Module:
        return _Module(self)

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        """Explanations and importances vary the features of one batch many times, so its encoding is kept."""
        assert batch.texts is not None and isinstance(self.module, _Module)
        if (texts := batch.texts.strings.tolist()) != self._last_texts:
            self._last_texts, self.module.remembered = texts, {}
        return super().predict(batch)


class _Module(nn.Module):
    remembered: dict[Any, dict[str, Tensor]] | None = None  # in scoring, what `_encode` gave for some texts

    def __init__(self, model: CrossEncoder) -> None:
        super().__init__()
        task, hidden = model.task, model.hidden
        self.encoder = model.load_encoder(model.layers, model.lora, model.encoder_learning_rate)
        width, layers = self.encoder.width, len(self.encoder.layers)
        self.from_states = nn.Sequential(nn.LayerNorm(width), nn.Dropout(model.dropout), nn.Linear(width, hidden))
        self.from_matches = nn.Linear(layers, hidden)
        self.heads = nn.ModuleDict()
        for level in task.levels:
            inputs = (3 if LEVELS[level].lengths else 2) * hidden + task.width(level)
            self.heads[level] = nn.Sequential(
                nn.Dropout(model.dropout), nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, 1)
            )

    def _encode(self, texts: Texts) -> dict[str, Tensor]:
        """A vector for each source, each translation and each of their words."""
        pairs = texts.pairs(self.encoder)
        states = self.encoder(pairs.inputs).layers
        matches = _best_matches(states, pairs.inputs.sides)
        pieces = nn.functional.gelu(self.from_states(states[:, :, -1]) + self.from_matches(8 * matches - 4))
        return {unit: pairs.mean(pieces, unit) for unit in ("source", "translation", *self.heads)}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.texts is not None
        known = {} if self.remembered is None else self.remembered
        key = tuple(batch.texts.strings.flat), tuple(bounds.tobytes() for bounds in batch.texts.bounds.flat)
        vectors = known[key] = known.get(key) or self._encode(batch.texts)
        sides, outputs = torch.cat([vectors["source"], vectors["translation"]], dim=1), {}
        for level, head in self.heads.items():
            words = [vectors[level]] if LEVELS[level].lengths else []
            outputs[level] = head(torch.cat([batch.matrix(level), batch.spread(level, sides), *words], dim=1))
        return outputs


def _best_matches(states: Tensor, sides: Tensor) -> Tensor:
    """[rows, N, layers]: each piece's highest cosine with a piece of the other side, or 0 if there is none."""
    units = normalize(states, dim=-1).transpose(1, 2)
    across = sides[:, :, None] + sides[:, None] == 1
    return (units @ units.mT * across[:, None]).amax(-1).transpose(1, 2)
