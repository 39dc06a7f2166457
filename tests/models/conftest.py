import pytest
import torch

from cemt.models import Batch, Task


@pytest.fixture
def planted():
    """Batches where the column `signal` decides, among columns that are noisy, wild, constant and unknown."""

    def matrix(rows, generator):
        signal, noise, other = torch.randn(3, rows, generator=generator)
        holes = torch.where(other > 0, torch.nan, noise)
        columns = [noise, 1000 - 50 * signal, (8 * other).exp(), torch.full([rows], 7.0), holes, noise * torch.nan]
        return torch.stack(columns, dim=1), signal + 0.4 * torch.randn(rows, generator=generator)

    def planted(seed, count=400):
        generator = torch.Generator().manual_seed(seed)
        lengths = torch.randint(0, 6, [count], generator=generator)
        (sentence, value), (word, merit) = matrix(count, generator), matrix(int(lengths.sum()), generator)
        return Batch(
            sentence=sentence,
            word=word,
            lengths=lengths,
            words=torch.randint(20, [len(word)], generator=generator),
            categories=torch.randint(5, [len(word), 1], generator=generator) * 10**15,
            weights=torch.ones(count),
            sources=torch.arange(count),
            sentence_correct=(value > 0).float(),
            sentence_value=value,
            word_correct=(merit > 0).float(),
        )

    names = ["noise", "signal", "wild", "constant", "holes", "unknown"]
    planted.task = lambda **heads: Task(heads, {"sentence": names, "word": names}, ["phrase"])
    return planted
