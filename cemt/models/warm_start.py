"""What a network takes over from a saved one, whose features and sizes may differ."""

import logging
from collections.abc import Mapping

from torch import Tensor, nn

from cemt.models.task import Task

logger = logging.getLogger(__name__)


def _common(task: Task, saved: Task, level: str) -> tuple[list[int], list[int]]:
    """The places, here and in the saved model, of the columns that both have."""
    old = {name: n for n, name in enumerate(saved.columns.get(level, ()))}
    shared = [(n, old[name]) for n, name in enumerate(task.columns[level]) if name in old]
    return [new for new, _ in shared], [before for _, before in shared]


def inputs(fresh: Mapping[str, Tensor], task: Task, old: Mapping[str, Tensor], saved: Task) -> dict[str, Tensor]:
    """The saved weights expect the saved scaling and vocabularies."""
    names = {"words": "words"} | {
        f"category{n}": f"category{saved.categories.index(name)}"
        for n, name in enumerate(task.categories)
        if name in saved.categories
    }
    found = dict(fresh) | {new: old[before] for new, before in names.items() if new in fresh and before in old}
    for level in task.columns.keys() & fresh.keys() & old.keys():
        if fresh[level].numel() and old[level].numel() and len(old[level]) == len(fresh[level]):
            here, there = _common(task, saved, level)
            found[level][:, here] = old[level][:, there]
    return found


def weights(module: nn.Module, task: Task, old: nn.Module, saved: Task, member: str) -> bool:
    """Copy each tensor of the same name and shape, and log the others. True if any was copied.

    Where a level's features differ, the first matrix that is as wide as they are is matched by feature name, with
    zeros for the new ones.
    """
    state, given = module.state_dict(), old.state_dict()
    taken = {name: given[name] for name, tensor in state.items() if name in given and given[name].shape == tensor.shape}
    for level in task.levels if len(task.levels) == 1 else task.columns:
        if task.columns[level] == saved.columns.get(level):
            continue
        for name in (name for name, tensor in state.items() if name in given and tensor.ndim == 2):
            if (*state[name].shape, saved.width(level)) == (len(given[name]), task.width(level), given[name].shape[1]):
                here, there = _common(task, saved, level)
                taken[name] = state[name].new_zeros(state[name].shape)
                taken[name][:, here] = given[name][:, there].to(state[name].dtype)
                break
    module.load_state_dict(taken, strict=False)
    if fresh := [name for name in state if name not in taken]:
        model = f"{' and '.join(task.levels)} model {member}".strip()
        logger.warning(
            f"init: in the {model}, these weights are new or of another shape, and start afresh: {', '.join(fresh)}"
        )
    return bool(taken)
