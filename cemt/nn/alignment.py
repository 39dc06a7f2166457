"""How well each piece of a text is matched on the other side. Nothing here is learned, or tied to a language.

Tensors hold H pairs as 2H rows: the sources, then their translations.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

_SHARPNESS = 20.0  # cosines are multiplied by this before a softmax
_FAR = -2.0  # a cosine that stands for padding
EVIDENCE_A_VIEW = 9


def opposite(rows: Tensor) -> Tensor:
    """Each row's other side."""
    return rows.roll(len(rows) // 2, 0)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """[rows, N, width] -> [rows, width]."""
    return (values * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class Matches(NamedTuple):
    """How each piece is matched on the other side, [2H, N] each."""

    best: Tensor  # the highest cosine on the other side
    second: Tensor  # the next highest
    place: Tensor  # the position of the best
    soft: Tensor  # [2H, N, N]: the soft alignment, a distribution over the other side
    entropy: Tensor  # of that distribution
    round_trip: Tensor  # the probability of coming back to the piece through the other side


def cosine_table(vectors: Tensor, mask: Tensor) -> Tensor:
    """[2H, N, width] -> [2H, N, N]: each piece beside each of the other side."""
    sources, targets = normalize(vectors, dim=-1).chunk(2)
    cosines = sources @ targets.mT
    return torch.cat([cosines, cosines.mT]).masked_fill_(~(mask[:, :, None] & opposite(mask)[:, None]), _FAR)


def match(cosines: Tensor) -> Matches:
    top, places = cosines.topk(min(2, cosines.shape[-1]), -1)
    soft = (cosines * _SHARPNESS).softmax(-1)
    entropy, round_trip = torch.special.entr(soft).sum(-1), (soft * opposite(soft).mT).sum(-1)
    return Matches(top[..., 0], top[..., -1], places[..., 0], soft, entropy, round_trip)


def align(states: Tensor, sentence_embeddings: Tensor, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The alignment, evidence and overall features of a `Comparison`, at a scale of about 1.

    The sides are compared by cosine under several views: each layer, and the middle one without each text's mean,
    which holds most of what only marks the language.
    """
    middle, lengths = states[:, :, states.shape[2] // 2], mask.sum(1)[:, None, None]
    views = [*states.unbind(2), middle - masked_mean(middle, mask)[:, None] * lengths / (lengths + 4)]
    tables = [cosine_table(view, mask) for view in views]
    alignment = (sum(tables[1:], tables[0]) * (_SHARPNESS / len(views))).softmax(-1)
    matches = torch.cat([_evidence(cosines, mask) for cosines in tables], -1) * mask[..., None]

    repeats = ((ids[:, :, None] == ids[:, None]) & mask[:, None]).sum(-1) - 1
    copies = ((ids[:, :, None] == opposite(ids)[:, None]) & opposite(mask)[:, None]).sum(-1)
    is_target = (torch.arange(len(ids), device=ids.device) >= len(ids) // 2)[:, None].expand_as(ids)
    counts = torch.stack([repeats.clamp(min=0), copies, 4 * is_target], -1).to(states.dtype).log1p()

    # A copy of the source has the best cosines, so the share of pieces that both sides have stands beside them.
    sources, targets = sentence_embeddings.chunk(2)
    cosines = 8 * cosine_similarity(sources, targets, dim=-1) - 6
    copied = 8 * masked_mean((copies[..., None] > 0).to(cosines.dtype), mask) ** 3
    source_length, length = lengths[:, 0].to(cosines.dtype).log().chunk(2)
    overall = torch.cat([cosines, source_length - 3, length - 3, 3 * (length - source_length), *copied.chunk(2)], -1)
    return alignment.to(states.dtype), torch.cat([matches, counts], -1), overall


def _evidence(cosines: Tensor, mask: Tensor) -> Tensor:
    best, second, place, soft, entropy, round_trip = match(cosines)
    lengths = mask.sum(1, keepdim=True)
    positions = torch.arange(mask.shape[1], device=mask.device)
    columns = (
        4 * best - 2,
        4 * (best - masked_mean(best[..., None], mask)),
        4 * (best - second.clamp(min=0)),
        8 * (opposite(best).gather(1, place) - best),  # 0 if the match is mutual
        entropy - 1,
        2 * round_trip - 1,
        opposite((soft * mask[..., None]).sum(1)).log1p() * 2 - 1,  # how much of the other side points here
        4 * ((place + 0.5) / opposite(lengths) - (positions + 0.5) / lengths).abs() - 0.5,
        (place.diff(prepend=torch.full_like(place[:, :1], -1)) - 1).abs().to(best.dtype).log1p() - 0.5,  # the jump
    )
    return torch.stack(columns, -1)
