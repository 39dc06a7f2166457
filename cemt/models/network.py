"""Models that are torch modules, and the gradient loop that they share."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from cemt.datasets.batch import Batch
from cemt.datasets.shards import POOL_ROWS, Shards
from cemt.errors import InputError
from cemt.models import heads
from cemt.models.adamw import AdamW
from cemt.models.inputs import fit_inputs, prepare
from cemt.models.model import Model, Trainer, nest, unnest

_STEPS = 100  # an epoch, where the batch size is left to the loop
_LEAST_ROWS, _MOST_ROWS = 16, 4096
_PREDICTED_AT_ONCE = 512  # hypotheses


class Network(Model):
    """Subclasses give `build`. Scaling, batching, early stopping, saving and loading come from here.

    The module gets a Batch whose matrices are scaled and whose ids count from 1, with 0 for the rare ones. It returns
    a tensor with one number a row or, if the model is joint, a dict of them by level.
    """

    learning_rate = 3e-3
    weight_decay = 0.1
    least_for_word: int | None = None  # sources a word must occur with to get a number; None leaves Batch.words alone
    least_for_category = 10

    @abstractmethod
    def build(self) -> nn.Module:
        """A fresh module for `self.task`."""

    def vocabulary(self, name: str) -> int:
        """How many numbers "words", or a categorical feature, can take."""
        return 1 + len(self._inputs[name if name == "words" else f"category{self.task.categories.index(name)}"])

    def _forward(self, module: nn.Module, batch: Batch) -> dict[str, Tensor]:
        outputs = module(batch)
        return outputs if isinstance(outputs, dict) else {self.task.level: outputs.reshape(-1)}

    def _run(self, module: nn.Module, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            parts = [self._forward(module, part) for part in batch.split(_PREDICTED_AT_ONCE)]
        return {level: torch.cat([part[level] for part in parts]) for level in self.task.levels}

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        """AdamW, judged on dev and kept as a moving average of its weights over about the last epoch."""
        config, rng = trainer.config, np.random.default_rng(trainer.seed)
        sample, judged = train.sample(POOL_ROWS), dev.sample(heads.DEV_ROWS)
        self._inputs = fit_inputs(sample, self.least_for_word, self.least_for_category)
        resident = prepare(sample, self._inputs).to(config.device) if train.fits_one_pool else None
        del sample
        prepared_dev = prepare(judged, self._inputs).to(config.device)

        module = self.build()
        average, module = copy.deepcopy(module).eval().to(config.device), module.to(config.device)
        optimizer = AdamW(module.parameters(), self.learning_rate, self.weight_decay)
        size = config.batch_size or self._batch_size(train)
        memory = min(_STEPS, math.ceil(train.rows("sentence") / size))
        weights, averages = [p.data for p in module.parameters()], [p.data for p in average.parameters()]

        best_loss, best_epoch, step = math.inf, 0, 0
        for epoch in range(1, config.epochs + 1):
            losses = []
            for pool in [_shuffled(resident, rng)] if resident else _ahead(self._pools(train, rng)):
                for batch in pool.to(config.device).split(size):
                    loss = heads.loss(self.task, batch, self._forward(module, batch))
                    optimizer.descend(loss)
                    step += 1
                    torch._foreach_lerp_(averages, weights, max(1 / memory, 4 / (step + 3)))
                    losses.append(loss.item())
            if not math.isfinite(train_loss := float(np.mean(losses))):
                raise InputError("training diverged: lower model.learning_rate")
            for kept, current in zip(average.buffers(), module.buffers(), strict=True):
                kept.copy_(current)
            dev_loss, figures = heads.judge(self.task, judged, self._run(average, prepared_dev), trainer.recalibrated)
            trainer.report(trainer.name, epoch, figures | {f"{'+'.join(self.task.levels)}/train_loss": train_loss})
            if dev_loss < best_loss:
                self._module = copy.deepcopy(average)
            if dev_loss < best_loss * (1 - 1e-3):
                best_epoch = epoch
            best_loss = min(best_loss, dev_loss)
            if epoch - best_epoch >= config.patience:
                break
        self._module = self._module.cpu().double()

    def _pools(self, train: Shards, rng: np.random.Generator) -> Iterator[Batch]:
        return map(partial(_shuffled, rng=rng), train.pools(rng, partial(prepare, inputs=self._inputs)))

    def _batch_size(self, train: Shards) -> int:
        rows = train.rows("word" if "word" in train.levels else "sentence")
        return math.ceil(min(max(rows / _STEPS, _LEAST_ROWS), _MOST_ROWS) * train.rows("sentence") / max(rows, 1))

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        """In double precision on the CPU, so that a score depends neither on its batch nor on the machine."""
        return self._run(self._module, prepare(batch, self._inputs, torch.float64))

    def state(self) -> dict[str, Tensor]:
        weights = {name: t.float() if t.is_floating_point() else t for name, t in self._module.state_dict().items()}
        return nest("inputs", self._inputs) | nest("module", weights)

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._inputs = unnest("inputs", state)
        self._module = self.build()
        self._module.load_state_dict(unnest("module", state))
        self._module.eval().double()


def _shuffled(batch: Batch, rng: np.random.Generator) -> Batch:
    return batch.take(rng.permutation(len(batch)))


def _ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The same batches, each read in a thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch
