"""An encoder whose top layers are trained, whole or through LoRA."""

import copy
from typing import Any, Self
from weakref import WeakValueDictionary

from torch import Tensor, nn

from cemt.encoders.collator import Collator, PieceIds
from cemt.encoders.encoder import Encoder, HiddenStates, PretrainedEncoder, hidden_states
from cemt.encoders.files import EncoderFiles
from cemt.errors import InputError, require

_LEARNING_RATE, _LORA_LEARNING_RATE = 1e-4, 1e-3
_in_use: WeakValueDictionary[str, PretrainedEncoder] = WeakValueDictionary()  # so that an ensemble loads one


class TunedEncoder(Encoder):
    """What `Network.load_encoder` gives. Its `state_dict` holds only the parameters that are trained.

    Attributes:
        learning_rate: the learning rate of its parameters.
        width: the size of a hidden state.
    """

    def __init__(self, files: EncoderFiles, layers: int | None, lora: int, learning_rate: float | None) -> None:
        super().__init__(files)
        if min(layers or 0, lora) < 0 or (learning_rate is not None and learning_rate <= 0):
            raise InputError("a tuned encoder needs layers >= 0, lora >= 0 and a learning rate above 0")
        self.pretrained = _in_use.setdefault(f"{files.name} {files.identity}", PretrainedEncoder(files))
        self.learning_rate = learning_rate or (_LORA_LEARNING_RATE if lora else _LEARNING_RATE)
        self._tuned = _top_layers(self.pretrained, layers)
        self.config, tuned = self.pretrained.config, tuple(f"{layer}." for layer in self._tuned)
        original = self.pretrained.model
        shared = {id(p): p for name, p in original.named_parameters() if lora or not name.startswith(tuned)}
        self.model = copy.deepcopy(original, shared)
        if lora and tuned:
            peft = require("peft", "lora")
            maps = [name for name, m in original.named_modules() if isinstance(m, nn.Linear) and name.startswith(tuned)]
            peft.inject_adapter_in_model(peft.LoraConfig(r=lora, lora_alpha=2 * lora, target_modules=maps), self.model)
        for name, parameter in self.model.named_parameters():
            parameter.requires_grad_("lora_" in name if lora else name.startswith(tuned))
        self.register_state_dict_post_hook(_drop_frozen)
        self.register_load_state_dict_pre_hook(_add_frozen)
        self.train()

    @property
    def collator(self) -> Collator:
        """Turns text into this encoder's inputs."""
        return self.pretrained.collator

    def train(self, mode: bool = True) -> Self:
        """Only the tuned layers get dropout."""
        super().train(mode)
        self.model.eval()
        for layer in self._tuned:
            self.model.get_submodule(layer).train(mode)
        return self

    def forward(self, inputs: PieceIds) -> HiddenStates:
        """Its `layers` is [rows, N, 3, width]: the states a third and two thirds of the way through, and at the end."""
        return hidden_states(self.model, inputs, self.layers)


def _top_layers(encoder: PretrainedEncoder, count: int | None) -> list[str]:
    """The module names of the top `count` layers. None, or more than there are, stands for all."""
    depth = encoder.config.num_hidden_layers
    for name, module in encoder.model.named_modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return [f"{name}.{n}" for n in range(depth) if count is None or n >= depth - count]
    raise InputError(f"the encoder {encoder.files.name} has no stack of separate layers to tune")


def _frozen(encoder: TunedEncoder, prefix: str) -> dict[str, Tensor]:
    state = encoder.model.state_dict(prefix=f"{prefix}model.", keep_vars=True)
    return {name: tensor for name, tensor in state.items() if not tensor.requires_grad}


def _drop_frozen(encoder: TunedEncoder, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name in _frozen(encoder, prefix):
        del state[name]


def _add_frozen(encoder: TunedEncoder, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    state.update(_frozen(encoder, prefix))
