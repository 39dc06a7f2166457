"""A network that compares a translation with its source, piece by piece, over a frozen encoder's vectors."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from cemt.nn.alignment import EVIDENCE_A_VIEW, align, masked_mean, opposite
from cemt.nn.dropout import WindowDropout

_PRODUCTS = 32  # learned weightings of the products that a cosine sums


class Comparison(NamedTuple):
    """What takes no weights to compute, so that the members of an ensemble can share it."""

    mask: Tensor  # [2H, N], False for padding
    alignment: Tensor  # [2H, N, N]: each piece's distribution over the other side's
    evidence: Tensor  # [2H, N, kinds]: how well each piece is matched
    vectors: Tensor  # [2H, N, layers * width]
    products: Tensor  # the same, times the vectors that each piece is aligned to
    overall: Tensor  # [H, layers + 5]: the cosines of the sentence embeddings, the lengths and the shares copied


class PieceComparer(nn.Module):
    """Both sides go through the same weights. Tensors hold H pairs as 2H rows: the sources, then the translations.

    Args:
        layers: how many of the encoder's layers give each piece a vector.
        width: the size of those vectors.
        projection: the size that a piece's vectors are reduced to. They can tie the network to a language.
        hidden: the width of the result.
        depth: the number of layers that update a piece from its two neighbours and from the pieces it is aligned to.
    """

    def __init__(self, layers: int, width: int, projection: int, hidden: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.dropout = WindowDropout(dropout)
        self.own = nn.Linear(layers * width, projection)
        self.products = nn.Linear(layers * width, _PRODUCTS)
        self.from_vectors = nn.Linear(4 * projection + _PRODUCTS, hidden)
        self.from_evidence = nn.Sequential(
            nn.Linear(EVIDENCE_A_VIEW * (layers + 1) + 3, hidden), nn.GELU(), nn.Linear(hidden, hidden)
        )
        self.rounds = nn.ModuleList(_Layer(hidden, dropout) for _ in range(depth))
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
        return self.weigh(self.compare(states, sentence_embeddings, ids, mask), extra)

    @torch.no_grad()
    def compare(self, states: Tensor, sentence_embeddings: Tensor, ids: Tensor, mask: Tensor) -> Comparison:
        """The half of `forward` that takes no weights. In training, all the pieces of a text share one dropout mask."""
        alignment, evidence, overall = align(states, sentence_embeddings, ids, mask)
        flat = states.flatten(2)
        keep_product, keep_vector = (self.dropout(torch.ones_like(flat[:, 0]))[:, None] for _ in range(2))
        products = opposite(opposite(alignment) @ flat).mul_(flat).mul_(keep_product / 4)
        return Comparison(mask, alignment, evidence, flat * (keep_vector / 2), products, overall)

    def weigh(self, comparison: Comparison, extra: Tensor) -> tuple[Tensor, Tensor]:
        """The half of `forward` that is learned."""
        mask, alignment = comparison.mask, comparison.alignment
        own = self.own(comparison.vectors)
        partner = alignment @ opposite(own)
        vectors = torch.cat(
            [own, partner, own * partner, (own - partner).abs(), self.products(comparison.products)], -1
        )
        pieces = self.from_vectors(self.dropout(vectors)) + self.from_evidence(comparison.evidence) + extra
        for layer in self.rounds:
            pieces = layer(pieces, alignment, mask)
        pieces = self.norm(pieces)
        highest = pieces.masked_fill(~mask[..., None], -torch.inf).amax(1)
        pooled = self.dropout(torch.cat([masked_mean(pieces, mask), highest / 2], -1))
        return pieces, self.summary(torch.cat([*pooled.chunk(2), comparison.overall], -1))


class _Layer(nn.Module):
    def __init__(self, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden)
        self.update = nn.Sequential(
            nn.Linear(4 * hidden, hidden), nn.GELU(), WindowDropout(dropout), nn.Linear(hidden, hidden)
        )

    def forward(self, pieces: Tensor, alignment: Tensor, mask: Tensor) -> Tensor:
        own = self.norm(pieces) * mask[..., None]
        padded = pad(own, (0, 0, 1, 1))
        return pieces + self.update(torch.cat([padded[:, :-2], own, padded[:, 2:], alignment @ opposite(own)], -1))
