"""The sequence model, which reads the word features in order and predicts both levels."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import torch
from torch import Tensor, nn

from cemt.datasets.batch import Batch
from cemt.errors import InputError
from cemt.models.model import Count, Dropout, NonNegative, Positive, Size
from cemt.models.network import Network
from cemt.nn import SequenceTagger


@dataclass(eq=False)
class Sequence(Network):
    """`embedding` is the width of a learned vector for each word and category.

    It is 0 by default: told which word it sees, a network can read that word's labels back from its cross-fitted prior.
    `ignore` has patterns of word features that the model is not shown, such as those priors.
    """

    hidden: Size = 48
    embedding: Count = 0
    dropout: Dropout = 0.2
    learning_rate: Positive = 3e-3
    weight_decay: NonNegative = 0.1
    ignore: list[str] | None = None

    joint = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.least_for_word = 10 if self.embedding else None

    def word_columns(self) -> list[int]:
        names, patterns = self.task.columns["word"], self.ignore or []
        return [n for n, name in enumerate(names) if not any(fnmatchcase(name, pattern) for pattern in patterns)]

    def build(self) -> nn.Module:
        if not ((self.word_columns() or self.embedding) and self.task.width("word") and self.task.width("sentence")):
            raise InputError(
                "the sequence model reads word and sentence features, and the selection leaves one kind out"
            )
        return _Tagger(self)


class _Tagger(SequenceTagger):
    """It reads the chosen columns of a batch, beside a learned vector for each word and category."""

    def __init__(self, model: Sequence) -> None:
        task, columns = model.task, model.word_columns()
        sizes = [model.vocabulary(name) for name in ("words", *task.categories)] if model.embedding else []
        super().__init__(
            task.width("sentence"), len(columns) + len(sizes) * model.embedding, model.hidden, model.dropout
        )
        self.columns = nn.Buffer(torch.tensor(columns, dtype=torch.int64), persistent=False)
        self.embeddings = nn.ModuleList(nn.Embedding(size, model.embedding) for size in sizes)
        for parameter in self.embeddings.parameters():
            nn.init.normal_(parameter, std=0.05)

    def forward(self, batch: Batch) -> dict[str, Tensor]:  # type: ignore[override]
        ids = [batch.words, *batch.categories.T]
        shown = batch.word if len(self.columns) == batch.word.shape[1] else batch.word.index_select(1, self.columns)
        inputs = torch.cat([shown, *(embed(ids[n]) for n, embed in enumerate(self.embeddings))], dim=1)
        sentences, words = super().forward(batch.sentence, inputs, batch.lengths)
        return {"sentence": sentences, "word": words}
