from dataclasses import replace

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

from cemt.datasets import shards
from cemt.models import Network, Shards, Trainer, TrainerConfig
from cemt.models.mlp import MLP

SGD = {"_target_": "torch.optim.SGD", "lr": 0.1}
COSINE = {"_target_": "torch.optim.lr_scheduler.CosineAnnealingLR", "T_max": None, "interval": "step"}


def fitted(planted, model, trainer, parts=1, **config):
    model.task = planted.task(sentence="nll")
    torch.manual_seed(0)
    trainer = replace(trainer, config=TrainerConfig("cpu", **{"epochs": 3, "batch_size": 20} | config))
    model.fit(Shards(list(planted(0).split(400 // parts)), ["sentence"]), Shards([planted(1)], ["sentence"]), trainer)
    return model


class Killed(Exception):
    pass


class Mortal(MLP):
    batches_left = 1000

    def loss(self, *arguments):
        self.batches_left -= 1
        if self.batches_left < 0:
            raise Killed
        return super().loss(*arguments)


@pytest.mark.parametrize(("parts", "survived"), [(1, 20), (1, 34), (20, 6), (20, 34)])
def test_a_killed_training_goes_on_to_the_figures_of_one_left_alone(planted, tmp_path, monkeypatch, parts, survived):
    monkeypatch.setattr(shards, "POOL_ROWS", 400 // parts)

    def run(folder, batches=1000):
        model, reports = Mortal(), []
        model.batches_left = batches
        trainer = Trainer(scheduler=COSINE, report=lambda *figures: reports.append(figures), checkpoints=folder)
        fitted(planted, model, trainer, parts, checkpoint_seconds=0, warmup_steps=20, accumulation=2)
        return model.state(), reports, 1000 - model.batches_left

    weights, reports, batches = run(None)
    with pytest.raises(Killed):
        run(tmp_path, survived)
    for expected in (batches - survived, 0):  # the second time, it has finished already
        resumed = run(tmp_path)
        torch.testing.assert_close(resumed[0], weights, rtol=0, atol=0)
        assert resumed[1:] == (reports, expected)


def test_accumulated_batches_make_the_step_of_one_large_batch(planted):
    large, small = (
        fitted(planted, MLP(dropout=0), Trainer(optimizer=SGD), batch_size=size, accumulation=count).state()
        for size, count in ((60, 1), (15, 4))  # the last step of an epoch has 15 + 15 + 10
    )
    torch.testing.assert_close(small, large)


def test_warm_up_scales_each_groups_rate_and_clipping_bounds_the_step(planted):
    places = []

    class Slope(Network):
        def build(self):
            return nn.ParameterList([torch.zeros(()), torch.zeros(())])

        def parameters(self, module):
            return [{"params": [module[0]]}, {"params": [module[1]], "lr": 10}]

        def forward(self, module, batch):
            return {"sentence": batch.sentence[:, 1], "slope": -30 * module[0] - 40 * module[1], "at": list(module)}

        def loss(self, batch, outputs, configured):
            places.extend(parameter.item() for parameter in outputs["at"])
            return outputs["slope"]  # its gradient is clipped to 3 and 4

    fitted(planted, Slope(), Trainer(optimizer=SGD | {"lr": 1}), epochs=1, warmup_steps=2, max_gradient_norm=5)
    assert places[:8] == pytest.approx([0, 0, 1.5, 20, 4.5, 60, 7.5, 100])


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_mixed_precision_computes_in_half_and_still_learns(planted, precision):
    seen = set()

    class Linear(Network):
        learning_rate = 0.05

        def build(self):
            layer = nn.Linear(6, 1)
            layer.register_forward_pre_hook(lambda _, batch: batch[0].sentence)
            layer.register_forward_hook(lambda _, __, output: seen.add(output.dtype))
            return layer

    model, test = fitted(planted, Linear(), Trainer(), precision=precision), planted(2)
    assert getattr(torch, precision) in seen
    assert roc_auc_score(test.sentence_correct, model.predict(test.load(["sentence"]))["sentence"]) > 0.85
