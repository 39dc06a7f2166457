"""Dropout for wide batches and small layers."""

import torch
from torch import Tensor, nn


class WindowDropout(nn.Module):
    """Dropout on [..., columns] whose mask is a sliding window on one short draw.

    Each cell is dropped with probability `p`, as by `nn.Dropout`, whose draws cost more than a small layer.
    """

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p or not values.numel():
            return values
        rows, width = values[..., 0].numel(), values.shape[-1]
        draw = (torch.rand(rows + width, device=values.device) >= self.p) / (1 - self.p)
        return values * draw.to(values.dtype).as_strided((rows, width), (1, 1)).reshape(values.shape)
