"""The interface of every encoder, and its plain implementation: any model of transformers, in single precision."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple, Self

import torch
import xxhash
from torch import Tensor, nn

from cemt.encoders.collator import Collator, PieceIds
from cemt.encoders.files import EncoderFiles

FROZEN_LAYERS = 3  # a third of the way through the encoder; two thirds, where words align best; and its last


class HiddenStates(NamedTuple):
    layers: Tensor  # [rows, N, layers, width]; the values at padding mean nothing
    pooled: Tensor | None = None  # [rows, width], if the checkpoint has a trained pooler


class Encoder(nn.Module, ABC):
    """A pretrained encoder, from piece ids to hidden states."""

    runtime = "float32"  # how it computes; an implementation whose numbers change needs a new name
    config: Any  # the settings in config.json, as attributes

    def __init__(self, files: EncoderFiles) -> None:
        super().__init__()
        self.files = files

    @abstractmethod
    def forward(self, inputs: PieceIds) -> HiddenStates:
        """The states after each of `layers`, for a padded batch."""

    @property
    @abstractmethod
    def collator(self) -> Collator:
        """Turns text into this encoder's inputs."""

    @property
    def width(self) -> int:
        """The size of a hidden state."""
        return self.config.hidden_size

    @property
    def layers(self) -> list[int]:
        """The layers whose states it gives, counted from 1."""
        return [part * self.config.num_hidden_layers // FROZEN_LAYERS for part in range(1, FROZEN_LAYERS + 1)]

    @property
    def identity(self) -> str:
        """All that decides its states: the weights and the runtime."""
        return f"{self.files.identity}-{self.runtime}"


class PretrainedEncoder(Encoder):
    """Its weights are frozen, and are read when they are first needed."""

    def __deepcopy__(self, memo: Any) -> Self:
        """Nothing in it changes, so copies of a network share it."""
        return self

    @cached_property
    def model(self) -> Any:
        """The model of transformers. It has no pooler if the checkpoint has none."""
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with self.files.reading(), torch.random.fork_rng(devices=[]):  # a run's draws do not depend on loading
            model, report = transformers.AutoModel.from_pretrained(
                self.files.folder, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
            if lacking := sorted(key for key in report["missing_keys"] if not key.startswith(("pooler.", "decoder."))):
                raise ValueError(f"its weights lack {lacking[0]}")
        if any(key.startswith("pooler.") for key in report["missing_keys"]):
            model.pooler = None
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.files.verify(lambda: _checksum_before_format_3(model))
        return model.eval().requires_grad_(False)

    @cached_property
    def collator(self) -> Collator:
        """transformers revises some of what tokenizer.json says, and can do without that file."""
        import transformers

        positions = getattr(self.config, "max_position_embeddings", None)
        with self.files.reading():
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.files.folder, trust_remote_code=False)
            if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers makes of missing files
                raise FileNotFoundError("its tokenizer's files are missing")
            return Collator(tokenizer.backend_tokenizer, positions, tokenizer.model_max_length)

    @cached_property
    def config(self) -> Any:
        return self.model.config

    def forward(self, inputs: PieceIds) -> HiddenStates:
        model = self.model if self.model.device == inputs.ids.device else self.model.to(inputs.ids.device)
        return hidden_states(model, inputs, self.layers)


def hidden_states(model: Any, inputs: PieceIds, layers: list[int]) -> HiddenStates:
    """Run a model of transformers."""
    types = {"token_type_ids": inputs.types} if getattr(model.config, "type_vocab_size", 0) > 1 else {}
    output = model(input_ids=inputs.ids, attention_mask=inputs.mask.long(), output_hidden_states=True, **types)
    states = torch.stack([output.hidden_states[layer] for layer in layers], dim=2)
    return HiddenStates(states, output.pooler_output if getattr(model, "pooler", None) else None)


def _checksum_before_format_3(model: Any) -> str:
    """Older model folders pin the parameters as they are loaded, not their files."""
    digest = xxhash.xxh3_128()
    for name, weights in sorted(model.named_parameters()):
        if not name.startswith("pooler."):
            digest.update(weights.detach().contiguous().numpy().data)
    return digest.hexdigest()
