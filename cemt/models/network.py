"""Models that are torch modules."""

import json
import logging
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cemt.datasets.batch import Batch
from cemt.datasets.scaling import fit_inputs, scaled
from cemt.datasets.shards import POOL_ROWS, Shards
from cemt.devices import resolve_device
from cemt.encoders.files import EncoderFiles
from cemt.encoders.tuned import TunedEncoder
from cemt.errors import InputError, first_few
from cemt.models.model import Model, nest, unnest
from cemt.models.trainer import Trainer

logger = logging.getLogger(__name__)

_PREDICTED_AT_ONCE = 512  # hypotheses
_PIECES_AT_ONCE = 2048  # of one side


class Network(Model):
    """A model that is trained by gradient. Subclasses give `build`; the rest comes from here, and may be overridden.

    The module gets a Batch whose matrices are scaled and whose ids count from 1, with 0 for the rare ones. It returns
    a tensor with one number a row or, if the model is joint, a dict of them by level.

    Attributes:
        learning_rate: the default for `optimizer.lr`.
        weight_decay: the default for `optimizer.weight_decay`.
        batch_size: the default for `trainer.batch_size`.
        warmup_steps: the default for `trainer.warmup_steps`.
        max_gradient_norm: the default for `trainer.max_gradient_norm`.
        squash: False standardises the features linearly, where by default their tails are compressed.
        least_for_word: the sources that a word must occur with to get a number. None leaves `Batch.words` as hashes.
        least_for_category: the same for the values of a categorical feature.
        encoder: the folder, or name on the hub, that `load_encoder` reads.
        module: the trained module, after `fit` or `restore`.
    """

    learning_rate = 3e-3
    weight_decay = 0.1
    batch_size: int | None = None
    warmup_steps = 0
    max_gradient_norm = 0.0
    squash = True
    least_for_word: int | None = None
    least_for_category = 10
    encoder: Any
    module: nn.Module
    _saved: "Network | None" = None

    @abstractmethod
    def build(self) -> nn.Module:
        """A fresh module for `self.task`."""

    def vocabulary(self, name: str) -> int:
        """How many numbers "words", or a categorical feature, can take."""
        return 1 + len(self._inputs[name if name == "words" else f"category{self.task.categories.index(name)}"])

    def load_encoder(self, layers: int | None = 2, lora: int = 0, learning_rate: float | None = None) -> TunedEncoder:
        """`self.encoder` as a module to tune, for `build`. A saved model keeps what was trained, and pins the rest.

        Args:
            layers: how many of its top layers are tuned; None for all.
            lora: the rank of the adapters that tune them; 0 tunes their own weights.
            learning_rate: by default 1e-4, or 1e-3 with LoRA.
        """
        if not self.reads_text:
            raise InputError(f"{type(self).__name__} loads an encoder, so it must set reads_text = True")
        pins = json.loads(self._inputs["encoder"].numpy().tobytes()) if "encoder" in self._inputs else []
        # The third pin is the folder that a relative path named in training, which may have run elsewhere.
        name = pins[2] if pins[2:] and not Path(self.encoder).expanduser().is_dir() else self.encoder
        files = EncoderFiles(name, *pins[:2])
        pins = [files.commit, None if files.commit else files.identity, files.name]
        self._inputs["encoder"] = torch.tensor(list(json.dumps(pins).encode()), dtype=torch.uint8)
        return TunedEncoder(files, layers, lora, learning_rate)

    def parameters(self, module: nn.Module) -> Iterable[Any]:
        """What the optimiser gets: parameters, or groups of them with settings. A tuned encoder is a group."""
        encoders = [part for part in module.modules() if isinstance(part, TunedEncoder)]
        tuned = {parameter for encoder in encoders for parameter in encoder.parameters()}
        groups = [{"params": [p for p in e.parameters() if p.requires_grad], "lr": e.learning_rate} for e in encoders]
        return [{"params": [p for p in module.parameters() if p not in tuned]}, *groups]

    def prepare(self, batch: Batch, dtype: torch.dtype = torch.float32) -> Batch:
        """A batch with raw features, as the module reads it."""
        return scaled(batch, self._inputs, dtype)

    def forward(self, module: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """The module's outputs on a prepared batch, by level. It may add others, for `loss`."""
        outputs = module(batch)
        outputs = outputs if isinstance(outputs, dict) else {self.task.level: outputs}
        for level in self.task.levels:
            if level not in outputs or outputs[level].numel() != batch.rows(level):
                raise InputError(f"the module of {type(self).__name__} must give one number for each {level}")
        return outputs | {level: outputs[level].reshape(-1) for level in self.task.levels}

    def loss(self, batch: Batch, outputs: dict[str, Tensor], configured: Callable[..., Tensor]) -> Tensor:
        """The training loss: `configured(batch, outputs)`, to which a subclass may add terms."""
        return configured(batch, outputs)

    def outputs(self, module: nn.Module, batch: Batch, device: str = "cpu") -> dict[str, Tensor]:
        """Each level's outputs on a prepared batch of any size, without gradients."""
        with torch.no_grad():
            return predict_in_parts(self, batch, lambda part: self.forward(module, part.to(device)))

    def _for_scoring(self, module: nn.Module) -> nn.Module:
        return module.eval() if self.reads_text or self.reads_pieces else module.eval().cpu().double()

    def start_from(self, saved: Model) -> None:
        assert isinstance(saved, Network)
        self._saved = saved

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        saved, self._saved = self._saved, None
        self._inputs = self._fit_inputs(train, saved)
        module = self.build()
        warm = bool(saved and self._take_weights(module, saved, trainer.name))
        self.module = self._for_scoring(trainer.fit(self, module, train, dev, warm))

    def _fit_inputs(self, train: Shards, saved: "Network | None") -> dict[str, Tensor]:
        """The scaling and the vocabularies. Those of a saved model stay, as its weights expect them."""
        inputs = fit_inputs(train.sample(POOL_ROWS), self.least_for_word, self.least_for_category, self.squash)
        if saved is None:
            return inputs
        old, categories = saved._inputs, zip(*_shared(self.task.categories, saved.task.categories), strict=True)
        names = {"words": "words"} | {f"category{now}": f"category{before}" for now, before in categories}
        inputs |= {now: old[before] for now, before in names.items() if now in inputs and before in old}
        if "encoder" in old and saved.encoder == self.encoder:
            inputs["encoder"] = old["encoder"]
        for level in self.task.columns.keys() & inputs.keys() & old.keys():
            if inputs[level].numel() and old[level].numel() and len(old[level]) == len(inputs[level]):
                here, there = _shared(self.task.columns[level], saved.task.columns.get(level, []))
                inputs[level][:, here] = old[level][:, there]
        return inputs

    def _take_weights(self, module: nn.Module, saved: "Network", member: str) -> bool:
        """Copy each saved tensor of the same name and shape, and log the others. True if any was copied.

        Where a level's features differ, the first matrix that is as wide as they are is matched by feature name, with
        zeros for the new ones.
        """
        task, state, old = self.task, module.state_dict(), saved.module.state_dict()
        taken = {name: old[name] for name, tensor in state.items() if name in old and old[name].shape == tensor.shape}
        for level in task.levels if len(task.levels) == 1 else task.columns:
            now, before = task.columns[level], saved.task.columns.get(level, [])
            for name, tensor in state.items() if now != before else ():
                if name in old and tensor.shape[1:] == (len(now),) and old[name].shape == (len(tensor), len(before)):
                    here, there = _shared(now, before)
                    taken[name] = torch.zeros_like(tensor)
                    taken[name][:, here] = old[name][:, there].to(tensor.dtype)
                    break
        module.load_state_dict(taken, strict=False)
        gone, model = set(saved.task.levels) - set(task.levels), f"{' and '.join(task.levels)} model {member}".strip()
        fresh = [name for name in state if name not in taken]
        unused = [name for name in old if name not in state and gone.isdisjoint(name.split("."))]
        for names, fate in ((fresh, "new or of another shape, and start afresh"), (unused, "saved, but left unused")):
            if names:
                logger.warning(f"init: in the {model}, these weights are {fate}: {first_few(names)}")
        return bool(taken)

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        """A network that reads text scores in single precision on its device.

        Any other does so in double precision on the CPU, so that a score depends neither on its batch nor the machine.
        """
        if self.reads_text or self.reads_pieces:
            device = resolve_device(self.device)
            return self.outputs(self.module.to(device), self.prepare(batch), device)
        return self.outputs(self.module, self.prepare(batch, torch.float64))

    def state(self) -> dict[str, Tensor]:
        state = self.module.state_dict()
        weights = {name: (t.float() if t.is_floating_point() else t).cpu() for name, t in state.items()}
        return nest({"inputs": self._inputs, "module": weights})

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._inputs = unnest("inputs", state)
        self.module = self._for_scoring(self.build())
        self.module.load_state_dict(unnest("module", state))


def _shared(names: list[str], saved: list[str]) -> tuple[list[int], list[int]]:
    """The places, in both lists, of the names that both have."""
    here = [n for n, name in enumerate(names) if name in saved]
    return here, [saved.index(names[n]) for n in here]


def predict_in_parts(model: Model, batch: Batch, predict: Callable[[Batch], dict[str, Tensor]]) -> dict[str, Tensor]:
    """`predict` on a batch of any size, a part at a time. Pieces are padded, so a part has texts of like length."""
    levels = model.task.levels

    def by_length(part: Batch) -> dict[str, Tensor]:
        if model.whole_lists or not (part.texts and (model.reads_text or model.reads_pieces)):
            return predict(part)
        groups = part.texts.groups(len(part), _PIECES_AT_ONCE)
        outputs, order = [predict(part.take(group)) for group in groups], np.concatenate(groups)
        owners = {level: part.take(order).spread(level, torch.from_numpy(order)) for level in levels}
        return {k: torch.cat([output[k] for output in outputs]).cpu()[owners[k].argsort(stable=True)] for k in levels}

    parts = [by_length(part) for part in batch.split(_PREDICTED_AT_ONCE, model.whole_lists)]
    return {level: torch.cat([part[level] for part in parts]).cpu() for level in levels}
