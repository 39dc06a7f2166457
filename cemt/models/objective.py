"""The training loss: each level's loss module, applied to the rows of a batch that have a label."""

import inspect
from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from cemt.datasets.batch import Batch
from cemt.errors import InputError
from cemt.models.task import Task
from cemt.nn.losses import severity_loss
from cemt.plugins import build, locate

_OF_HEAD = {"nll": "torch.nn.BCEWithLogitsLoss", "regression": "torch.nn.MSELoss"}
_EXTRAS = ("weights", "lists", "values")  # what a loss's `forward` may ask for, by the names of its arguments


class Objective(nn.Module):
    """The weighted mean loss of each level, summed over the levels. `specs` has the losses that are configured.

    Where errors have severities, a word level also learns to score a major error below a minor one.
    """

    def __init__(self, task: Task, specs: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__()
        self.task, self.losses, self._extras = task, nn.ModuleDict(), dict[str, list[str]]()
        for level, head in task.heads.items():
            spec, where = dict(specs.get(level) or {"_target_": _OF_HEAD[head]}), f"{level}.loss"
            if "reduction" in inspect.signature(locate(spec, where)).parameters:
                spec.setdefault("reduction", "none")  # torch's losses then give one loss a row, so that weights count
            loss = self.losses[level] = build(spec, nn.Module, where)
            self._extras[level] = [name for name in _EXTRAS if name in inspect.signature(loss.forward).parameters]

    @property
    def whole_lists(self) -> bool:
        return any("lists" in names for names in self._extras.values())

    def forward(self, batch: Batch, outputs: Mapping[str, Tensor]) -> Tensor:
        first, *others = (self._level_loss(batch, level, outputs[level]) for level in self.task.levels)
        majors = {level: getattr(batch, f"{level}_major", None) for level in self.task.levels}
        others += [severity_loss(outputs[level], major) for level, major in majors.items() if major is not None]
        return sum(others, first)

    def _level_loss(self, batch: Batch, level: str, output: Tensor) -> Tensor:
        rows = {
            "output": output,
            "target": self.task.target(batch, level),
            "weights": batch.spread(level, batch.weights),
        }
        if "lists" in self._extras[level] and batch.lists is not None:
            rows["lists"] = batch.spread(level, batch.lists)
        if "values" in self._extras[level]:
            rows["values"] = getattr(batch, f"{level}_value", rows["target"])
        if (unlabelled := rows["target"].isnan()).any():
            rows = {name: column[~unlabelled] for name, column in rows.items()}
        if not len(rows["target"]):
            return rows["output"].sum()
        loss = self.losses[level](rows["output"], rows["target"], **{name: rows[name] for name in self._extras[level]})
        if loss.shape not in ((), rows["target"].shape):
            raise InputError(f"{level}.loss must give one number, or one for each row, not {list(loss.shape)}")
        return loss @ rows["weights"] / rows["weights"].sum() if loss.ndim else loss
