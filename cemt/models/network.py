"""Models that are torch modules, and the gradient loop that they share."""

import copy
import math
from abc import abstractmethod
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice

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
_POOLS_A_ROUND = 8  # at most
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

    def _backpropagate(self, module: nn.Module, batch: Batch) -> float:
        """Give the parameters their gradients, and return the loss."""
        loss = heads.loss(self.task, batch, self._forward(module, batch))
        loss.backward()
        return loss.item()

    def _run(self, module: nn.Module, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            parts = [self._forward(module, part) for part in batch.split(_PREDICTED_AT_ONCE)]
        return {level: torch.cat([part[level] for part in parts]) for level in self.task.levels}

    def fit(self, train: Shards, dev: Shards, trainer: Trainer) -> None:
        """AdamW, kept as a moving average of its weights over about the last round, and judged on dev after each.

        A round is an epoch, or part of a very long one. Training never stops before it has seen all the data.
        """
        config = trainer.config
        sample, judged = train.sample(POOL_ROWS), dev.sample(heads.DEV_ROWS)
        self._inputs = fit_inputs(sample, self.least_for_word, self.least_for_category)
        rng, size = np.random.default_rng(trainer.seed), config.batch_size or self._batch_size(train)
        if train.fits_one_pool:
            resident = prepare(sample, self._inputs).to(config.device)
            pools = (_shuffled(resident, rng) for _ in range(config.epochs))
        else:
            pools = _ahead(self._streamed(train, config.epochs, rng))
        del sample
        prepared_dev = prepare(judged, self._inputs).to(config.device)

        module = self.build()
        average, module = copy.deepcopy(module).eval().to(config.device), module.to(config.device)
        optimizer = AdamW(module.parameters(), self.learning_rate, self.weight_decay)
        pools_a_round = min(train.pool_count, _POOLS_A_ROUND)
        rounds_an_epoch = train.pool_count / pools_a_round
        memory = min(_STEPS * pools_a_round, math.ceil(train.rows("sentence") / size))
        weights, averages = [p.data for p in module.parameters()], [p.data for p in average.parameters()]

        best_loss, best_round, step = math.inf, 0, 0
        with closing(pools):
            for round_ in range(1, math.ceil(config.epochs * train.pool_count / pools_a_round) + 1):
                losses = []
                for batch in (b for pool in islice(pools, pools_a_round) for b in pool.to(config.device).split(size)):
                    losses.append(self._backpropagate(module, batch))
                    optimizer.step()
                    step += 1
                    torch._foreach_lerp_(averages, weights, max(1 / memory, 4 / (step + 3)))
                if not math.isfinite(train_loss := float(np.mean(losses))):
                    raise InputError("training diverged: lower model.learning_rate")
                for kept, current in zip(average.buffers(), module.buffers(), strict=True):
                    kept.copy_(current)
                outputs = self._run(average, prepared_dev)
                dev_loss, figures = heads.judge(self.task, judged, outputs, trainer.recalibrated)
                trainer.report(trainer.name, round_, figures | {f"{'+'.join(self.task.levels)}/train_loss": train_loss})
                if dev_loss < best_loss:
                    self._module = copy.deepcopy(average)
                if dev_loss < best_loss * (1 - 1e-3):
                    best_round = round_
                best_loss = min(best_loss, dev_loss)
                if round_ - best_round >= config.patience and round_ >= rounds_an_epoch:
                    break
        self._module = self._module.cpu().double()

    def _streamed(self, train: Shards, epochs: int, rng: np.random.Generator) -> Iterator[Batch]:
        for _ in range(epochs):
            yield from map(partial(_shuffled, rng=rng), train.pools(rng, partial(prepare, inputs=self._inputs)))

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


def _ahead(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    """The same batches, each read in a thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch
