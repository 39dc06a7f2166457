"""AdamW on torch's own fused kernel.

torch.optim.AdamW takes the same steps, but imports torch's compiler first, which takes longer than most models train.
"""

from collections.abc import Iterable

import torch
from torch import Tensor


class AdamW:
    def __init__(self, parameters: Iterable[Tensor], learning_rate: float, weight_decay: float) -> None:
        self._parameters = [p for p in parameters if p.requires_grad]
        self._moments = [(torch.zeros_like(p), torch.zeros_like(p)) for p in self._parameters]
        self._steps = [torch.zeros((), dtype=torch.float32, device=p.device) for p in self._parameters]
        self._learning_rate, self._weight_decay = learning_rate, weight_decay

    def step(self) -> None:
        """Move the parameters that have a gradient, and clear it."""
        states = zip(self._parameters, self._moments, self._steps, strict=True)
        used = [(p.data, p.grad, *moments, step) for p, moments, step in states if p.grad is not None]
        weights, gradients, means, squares, steps = zip(*used, strict=True)
        torch._foreach_add_(steps, 1)
        torch._fused_adamw_(
            weights, gradients, means, squares, (), steps, lr=self._learning_rate, weight_decay=self._weight_decay,
            beta1=0.9, beta2=0.999, eps=1e-8, amsgrad=False, maximize=False,
        )  # fmt: skip
        for parameter in self._parameters:
            parameter.grad = None
