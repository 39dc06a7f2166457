"""Convolutions along the word features, which predict the words and the sentence together."""

from fnmatch import fnmatchcase

import torch
from torch import Tensor, nn

from cemt.datasets.batch import Batch
from cemt.errors import InputError
from cemt.models.mlp import drop
from cemt.models.network import Network

_SENTENCE_PULL = 0.3  # the sentence loss's share in the layers that it has in common with the words
_WORD_FEATURE_DROPOUT, _SENTENCE_FEATURE_DROPOUT = 0.05, 0.5


class Sequence(Network):
    """`embedding` is the width of a learned vector for each word and category.

    It is 0 by default: told which word it sees, a network can read that word's labels back from its cross-fitted prior.
    `ignore` has patterns of word features that the model is not shown, such as those priors.
    """

    joint = True

    def __init__(
        self,
        hidden: int = 48,
        embedding: int = 0,
        dropout: float = 0.2,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.1,
        ignore: list[str] | None = None,
    ) -> None:
        if hidden < 1 or min(embedding, weight_decay) < 0 or not 0 <= dropout < 1 or learning_rate <= 0:
            raise InputError(
                "a sequence model needs hidden >= 1, 0 <= dropout < 1, learning_rate > 0, and no negative setting"
            )
        self.hidden, self.embedding, self.dropout, self.ignore = hidden, embedding, dropout, ignore or []
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.least_for_word = 10 if embedding else None

    def word_columns(self) -> list[int]:
        names = self.task.columns["word"]
        return [n for n, name in enumerate(names) if not any(fnmatchcase(name, its) for its in self.ignore)]

    def build(self) -> nn.Module:
        if not ((self.word_columns() or self.embedding) and self.task.width("word") and self.task.width("sentence")):
            raise InputError(
                "the sequence model reads word and sentence features, and the selection leaves one kind out"
            )
        return _Tagger(self)


class _Hypotheses:
    """Operations along each hypothesis, on the flat [words, width] matrix: nothing is padded."""

    def __init__(self, batch: Batch) -> None:
        self._lengths = batch.lengths
        self.owner = batch.spread("word", torch.arange(len(batch), device=batch.lengths.device))
        self._before = (torch.arange(len(self.owner), device=self.owner.device) - batch.offsets[self.owner])[:, None]
        self._after = batch.lengths[self.owner, None] - 1 - self._before

    def window(self, values: Tensor, step: int) -> Tensor:
        """Each word's row between those of the words `step` before and after it; zeros beyond the hypothesis."""
        before, after = values.roll(step, 0) * (self._before >= step), values.roll(-step, 0) * (self._after >= step)
        return torch.cat([before, values, after], dim=1)

    def mean(self, values: Tensor) -> Tensor:
        sums = values.new_zeros(len(self._lengths), values.shape[1]).index_add(0, self.owner, values)
        return sums / self._lengths.clamp(min=1)[:, None]


class _Tagger(nn.Module):
    def __init__(self, model: Sequence) -> None:
        super().__init__()
        hidden, task, self.dropout = model.hidden, model.task, model.dropout
        sizes = [model.vocabulary(name) for name in ("words", *task.categories)] if model.embedding else []
        self.embeddings = nn.ModuleList(nn.Embedding(size, model.embedding) for size in sizes)
        for parameter in self.embeddings.parameters():
            nn.init.normal_(parameter, std=0.05)
        self.columns = nn.Buffer(torch.tensor(model.word_columns(), dtype=torch.int64), persistent=False)
        self.read_word = nn.Linear(len(self.columns) + len(sizes) * model.embedding, 2 * hidden)
        self.read_sentence = nn.Linear(task.width("sentence"), hidden)
        self.near, self.far = nn.Linear(6 * hidden, hidden), nn.Linear(3 * hidden, hidden)
        self.whole = nn.Linear(2 * hidden, hidden)
        self.tag, self.attend = nn.Linear(4 * hidden, 1), nn.Linear(4 * hidden, 1)
        self.grade = nn.Sequential(nn.Linear(9 * hidden + 2, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        each, ids = _Hypotheses(batch), [batch.words, *batch.categories.T]
        shown = batch.word if len(self.columns) == batch.word.shape[1] else batch.word.index_select(1, self.columns)
        inputs = torch.cat([shown, *(embed(ids[n]) for n, embed in enumerate(self.embeddings))], dim=1)
        local = self.read_word(drop(inputs, _WORD_FEATURE_DROPOUT, self.training)).relu()  # [W, 2 hidden]
        near = self.near(each.window(local, 1)).relu()
        far = (self.far(each.window(near, 2)) + self.whole(each.mean(local)).index_select(0, each.owner)).relu()
        state = drop(torch.cat([local, near, far], dim=1), self.dropout, self.training)  # [W, 4 hidden]
        words = self.tag(state)

        # The sentence sees its words' states and probabilities: on average, and weighted to the words that matter.
        seen = torch.cat([state, 4 * words.sigmoid() - 2], dim=1)
        attention = self.attend(state).clamp(-8, 8).exp()
        attended = each.mean(seen * attention) / each.mean(attention).clamp(min=1e-6)
        pooled = torch.cat([each.mean(seen), attended], dim=1)
        pooled = pooled.detach().lerp(pooled, _SENTENCE_PULL)
        own = self.read_sentence(drop(batch.sentence, _SENTENCE_FEATURE_DROPOUT, self.training)).relu()
        return {"sentence": self.grade(torch.cat([pooled, own], dim=1)).squeeze(1), "word": words.squeeze(1)}
