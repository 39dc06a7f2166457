"""A network that compares a translation with its source, piece by piece, over a frozen encoder's vectors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, pad

from cemt.nn.alignment import EVIDENCE_A_VIEW, align, masked_mean, opposite

_PRODUCTS = 32  # learned ways to weigh a cosine


class PieceComparer(nn.Module):
    """Both sides go through the same weights. Tensors hold H pairs as 2H rows: the sources, then the translations.

    Args:
        layers: of the encoder, that each piece has a vector from.
        width: of those vectors.
        projection: how many numbers a piece's own vectors are reduced to. They are what can tie it to a language.
        hidden: the width of the result.
        depth: the rounds in which a piece hears from its neighbours and from its counterpart.
    """

    def __init__(self, layers: int, width: int, projection: int, hidden: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.own = nn.Linear(layers * width, projection)
        self.products = nn.Linear(layers * width, _PRODUCTS)
        self.from_vectors = nn.Linear(4 * projection + _PRODUCTS, hidden)
        self.from_evidence = nn.Sequential(
            nn.Linear(EVIDENCE_A_VIEW * (layers + 1) + 3, hidden), nn.GELU(), nn.Linear(hidden, hidden)
        )
        self.rounds = nn.ModuleList(_Round(hidden, dropout) for _ in range(depth))
        self.norm = nn.LayerNorm(hidden)
        self.summary = nn.Linear(4 * hidden + layers + 5, hidden)

    def forward(
        self, states: Tensor, sentence_embeddings: Tensor, ids: Tensor, mask: Tensor, extra: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A vector for each piece, [2H, N, hidden], and for each pair, [H, hidden].

        Args:
            states: [2H, N, layers, width], standardised.
            sentence_embeddings: [2H, layers, width], for each text as a whole.
            ids: [2H, N], the pieces' numbers in the vocabulary.
            mask: [2H, N], False for padding.
            extra: [2H, N, hidden], whatever else is known of each piece.
        """
        with torch.no_grad():
            alignment, evidence = _compared(states, ids, mask)
            flat = states.flatten(2)
            products = (alignment @ opposite(flat)).mul_(flat).mul_(self._thinning(flat) / 4)
        own = self.own(flat * (self._thinning(flat) / 2))
        partner = alignment @ opposite(own)
        vectors = [own, partner, own * partner, (own - partner).abs(), self.products(products)]
        pieces = self.from_vectors(self.dropout(torch.cat(vectors, -1))) + self.from_evidence(evidence) + extra
        for round_ in self.rounds:
            pieces = round_(pieces, alignment, mask)
        pieces = self.norm(pieces)

        pooled = torch.cat(
            [masked_mean(pieces, mask), pieces.masked_fill(~mask[..., None], -torch.inf).amax(1) / 2], -1
        )
        source_length, length = mask.sum(1, keepdim=True).to(pieces.dtype).log().chunk(2)
        lengths = source_length - 3, length - 3, 3 * (length - source_length)
        cosines = (
            8 * cosine_similarity(sentence_embeddings[: len(length)], sentence_embeddings[len(length) :], dim=-1) - 6
        )
        shared = (ids[:, :, None] == opposite(ids)[:, None]) & opposite(mask)[:, None]
        copied = (
            8 * masked_mean(shared.any(-1, keepdim=True).to(pieces.dtype), mask) ** 3
        )  # a copy has the best cosines
        whole = [*self.dropout(pooled).chunk(2), cosines, *lengths, *copied.chunk(2)]
        return pieces, self.summary(torch.cat(whole, -1))

    def _thinning(self, vectors: Tensor) -> Tensor:
        """One dropout mask for all the pieces of a text; drawing one for each would take most of a step."""
        return self.dropout(torch.ones_like(vectors[:, :1]))


def _compared(states: Tensor, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """One more view has each text's mean taken out, and with it most of what only marks the language."""
    middle, lengths = states[:, :, states.shape[2] // 2], mask.sum(1)[:, None, None]
    centred = middle - masked_mean(middle, mask)[:, None] * lengths / (lengths + 4)
    alignment, evidence = align([*states.unbind(2), centred], mask)
    here, there = (((ids[:, :, None] == f(ids)[:, None]) & f(mask)[:, None]).sum(-1) for f in (torch.clone, opposite))
    is_target = (torch.arange(len(ids), device=ids.device) >= len(ids) // 2)[:, None].expand_as(ids)
    counts = torch.stack([(here - 1).clamp(min=0), there, 4 * is_target], -1).to(states.dtype).log1p()
    return alignment, torch.cat([evidence, counts], -1)


class _Round(nn.Module):
    def __init__(self, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden)
        self.update = nn.Sequential(
            nn.Linear(4 * hidden, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, hidden)
        )

    def forward(self, pieces: Tensor, alignment: Tensor, mask: Tensor) -> Tensor:
        own = self.norm(pieces) * mask[..., None]
        padded = pad(own, (0, 0, 1, 1))
        return pieces + self.update(torch.cat([padded[:, :-2], own, padded[:, 2:], alignment @ opposite(own)], -1))
