"""MLP20 against a row-wise DataLoader loop and scikit-learn: the time to the same dev NCE.

The peers get every benefit of the doubt: their input is scaled for them, and they are judged four times an epoch, off
the clock. cemt starts from raw features, and its clock includes its own judging.
"""

import time
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from cemt.datasets.batch import Batch
from cemt.datasets.extraction import extract
from cemt.datasets.shards import CachedShard, Reader, Shards
from cemt.models import heads
from cemt.models.inputs import fit_scaling, scale
from cemt.models.mlp import MLP
from cemt.models.model import Task, Trainer
from cemt.training.config import resolve
from cemt.training.preparation import prepare
from experiments.bench.measuring import Figure, Setup, speed_up

_FEATURES = 55
_SEEDS = 3
_EPOCHS, _LOOKS, _BATCH = 10, 4, 200  # of the peers; the batch size, like Adam's settings, is scikit-learn's default
_MARGIN = 0.005  # the common goal lies this far below the lower of the two best NCEs

_Curve = list[tuple[float, float]]  # seconds so far, and dev NCE
_Learner = Callable[[Tensor, Tensor, Tensor, int], Iterator[Callable[[], Tensor]]]
_TASK = Task({"word": "nll"}, {"sentence": [], "word": [str(n) for n in range(_FEATURES)]}, [])


def _matrices(setup: Setup) -> Iterator[Batch]:
    """Train and dev, with the first 55 word features."""
    prepared = prepare(resolve([*setup.neural, "sentence=none", f"extraction.cache={setup.work}"]))
    extract(prepared.plan, prepared.corpus.shards, prepared.outside, 1, lambda done: None)
    reader = Reader(prepared.plan, [f for f in prepared.features if not f.categorical][:_FEATURES], list_weighting=0)
    for split in ("train", "dev"):
        yield Batch.join([CachedShard(records, reader).load(["word"]) for records in prepared.corpus.split(split)])


def _ours(train: Batch, dev: Batch, seed: int) -> _Curve:
    curve, model, start = [], MLP(hidden=20), time.process_time()

    def report(name: str, epoch: int, figures: Mapping[str, float]) -> None:
        curve.append((time.process_time() - start, figures["word/dev_nce"]))

    model.task = _TASK
    torch.manual_seed(seed)
    model.fit(Shards([train], ["word"]), Shards([dev], ["word"]), Trainer(seed=seed, report=report))
    return curve


def _data_loader(x: Tensor, y: Tensor, dev: Tensor, seed: int) -> Iterator[Callable[[], Tensor]]:
    torch.manual_seed(seed)
    module = nn.Sequential(nn.Linear(_FEATURES, 20), nn.ReLU(), nn.Linear(20, 1), nn.Flatten(0))
    optimizer, loader = torch.optim.Adam(module.parameters()), DataLoader(TensorDataset(x, y), _BATCH, shuffle=True)
    for _ in range(_EPOCHS):
        for step, (rows, labels) in enumerate(loader, 1):
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(module(rows), labels).backward()
            optimizer.step()
            if step * _LOOKS % len(loader) < _LOOKS:
                yield lambda: module(dev).detach()


def _scikit_learn(x: Tensor, y: Tensor, dev: Tensor, seed: int) -> Iterator[Callable[[], Tensor]]:
    classifier, rng = MLPClassifier((20,), random_state=seed), np.random.default_rng(seed)
    for _ in range(_EPOCHS):
        for part in np.array_split(rng.permutation(len(x)), _LOOKS):
            classifier.partial_fit(x.numpy()[part], y.numpy()[part], classes=[0, 1])
            yield lambda: torch.from_numpy(classifier.predict_proba(dev.numpy())[:, 1]).logit(1e-6)


def _peer(learner: _Learner, train: Batch, dev: Batch, seed: int) -> _Curve:
    """A learner pauses now and then, and yields a way to get its log-odds on dev."""
    scaling, curve, spent = fit_scaling(train.word), [], 0.0
    pauses = learner(scale(train.word, scaling), train.correct("word"), scale(dev.word, scaling), seed)
    start = time.process_time()
    for predict in pauses:
        spent += time.process_time() - start
        curve.append((spent, heads.judge(_TASK, dev, {"word": predict()}, recalibrated=True)[1]["word/dev_nce"]))
        start = time.process_time()
    return curve


def _time_to(goal: float, curves: list[_Curve]) -> float:
    return float(np.median([next(seconds for seconds, nce in curve if nce >= goal) for curve in curves]))


def run(setup: Setup) -> Iterator[Figure]:
    train, dev = _matrices(setup)
    few = dev.take(np.arange(min(len(dev), 50)))
    _ours(few, few, 0)  # each side's first call imports and compiles
    ours = [_ours(train, dev, seed) for seed in range(_SEEDS)]
    peers: list[tuple[str, _Learner, int]] = [
        ("a DataLoader loop", _data_loader, 10),
        ("scikit-learn", _scikit_learn, 1),
    ]
    for name, learner, target in peers:
        _peer(learner, dev, few, 0)
        theirs = [_peer(learner, train, dev, seed) for seed in range(_SEEDS)]
        best = [min(max(nce for _, nce in curve) for curve in curves) for curves in (ours, theirs)]
        goal = min(best) - _MARGIN
        title = f"MLP20 on {train.rows('word'):,} words to dev NCE {goal:.3f}, against {name}"
        yield speed_up(title, _time_to(goal, ours), _time_to(goal, theirs), target)
        yield Figure(f"best dev NCE of the worst seed, against {name}", f"{best[0]:.3f} against {best[1]:.3f}")
