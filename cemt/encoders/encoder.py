"""The interface of every encoder."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

from torch import Tensor, nn

from cemt.encoders.collator import Collator, PieceIds
from cemt.encoders.files import EncoderFiles

FROZEN_LAYERS = 3  # a third of the way through the encoder; two thirds, where words align best; and its last


class HiddenStates(NamedTuple):
    layers: Tensor  # [rows, N, layers, width]; the values at padding mean nothing
    pooled: Tensor | None = None  # [rows, width], if the checkpoint has a trained pooler


class Encoder(nn.Module, ABC):
    """A pretrained encoder, from piece ids to hidden states.

    Attributes:
        runtime: how it computes. An implementation whose numbers change needs a new name.
    """

    runtime: str

    def __init__(self, files: EncoderFiles) -> None:
        super().__init__()
        self.files = files

    @abstractmethod
    def forward(self, inputs: PieceIds) -> HiddenStates:
        """The states after each of `layers`, for a padded batch."""

    @cached_property
    def collator(self) -> Collator:
        """Turns text into this encoder's inputs."""
        return Collator.from_files(self.files)

    @property
    def width(self) -> int:
        """The size of a hidden state."""
        return self.files.config["hidden_size"]

    @property
    def depth(self) -> int:
        return self.files.config["num_hidden_layers"]

    @property
    def layers(self) -> list[int]:
        """Those whose states it gives. 0 is the embeddings, and `depth` the last."""
        return [part * self.depth // FROZEN_LAYERS for part in range(1, FROZEN_LAYERS + 1)]

    @property
    def identity(self) -> str:
        """All that decides its states: the weights, which also fix the layers that it gives, and the runtime."""
        return f"{self.files.identity}-{self.runtime}"
