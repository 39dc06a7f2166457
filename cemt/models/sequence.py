"""A bidirectional LSTM over the word features, which predicts the words and the sentence together."""

import torch
from torch import Tensor, nn

from cemt.datasets.batch import Batch
from cemt.errors import InputError
from cemt.models.mlp import drop
from cemt.models.network import Network


class Sequence(Network):
    joint = True
    least_for_word = 3

    def __init__(
        self,
        hidden: int = 48,
        embedding: int = 16,
        dropout: float = 0.2,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.1,
    ) -> None:
        if min(hidden, embedding) < 1 or not 0 <= dropout < 1 or learning_rate <= 0 or weight_decay < 0:
            raise InputError("a sequence model needs hidden and embedding >= 1, 0 <= dropout < 1 and learning_rate > 0")
        self.hidden, self.embedding, self.dropout = hidden, embedding, dropout
        self.learning_rate, self.weight_decay = learning_rate, weight_decay

    def build(self) -> nn.Module:
        if not (self.task.width("word") and self.task.width("sentence")):
            raise InputError(
                "the sequence model reads word and sentence features, and the selection leaves one kind out"
            )
        return _Tagger(self)


class _Tagger(nn.Module):
    def __init__(self, model: Sequence) -> None:
        super().__init__()
        hidden, task, self.dropout = model.hidden, model.task, model.dropout
        sizes = [model.vocabulary(name) for name in ("words", *task.categories)]
        self.embeddings = nn.ModuleList(nn.Embedding(size, model.embedding) for size in sizes)
        for parameter in self.embeddings.parameters():
            nn.init.normal_(parameter, std=0.05)
        self.read_word = nn.Linear(task.width("word") + len(sizes) * model.embedding, 2 * hidden)
        self.read_sentence = nn.Linear(task.width("sentence"), hidden)
        self.directions = nn.ModuleList(nn.LSTM(2 * hidden, hidden) for _ in range(2))
        self.tag = nn.Linear(4 * hidden, 1)
        self.grade = nn.Sequential(nn.Linear(5 * hidden + 1, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def _drop(self, values: Tensor) -> Tensor:
        return drop(values, self.dropout, self.training)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        ids = [batch.words, *batch.categories.T]
        inputs = torch.cat([batch.word, *(embed(i) for embed, i in zip(self.embeddings, ids, strict=True))], dim=1)
        local = self.read_word(self._drop(inputs)).relu()  # [W, 2 hidden]

        # Each direction gets its own copy, padded at the end, so that padding never reaches a word's state.
        count, longest = len(batch), max(1, int(batch.lengths.max()))
        owner = batch.spread("word", torch.arange(count, device=local.device))
        position = torch.arange(len(local), device=local.device) - batch.offsets[owner]
        states = [local]
        for lstm, step in zip(self.directions, (position, batch.lengths[owner] - 1 - position), strict=True):
            cells = step * count + owner
            padded = local.new_zeros(longest * count, local.shape[1]).index_copy(0, cells, local)
            states.append(lstm(padded.view(longest, count, -1))[0].flatten(0, 1).index_select(0, cells))
        state = self._drop(torch.cat(states, dim=1))  # [W, 4 hidden]
        words = self.tag(state)

        per_word = torch.cat([state, 4 * words.sigmoid() - 2], dim=1)
        mean = (
            per_word.new_zeros(count, per_word.shape[1]).index_add(0, owner, per_word)
            / batch.lengths.clamp(min=1)[:, None]
        )
        sentence = self.grade(torch.cat([mean, self.read_sentence(self._drop(batch.sentence)).relu()], dim=1))
        return {"sentence": sentence.squeeze(1), "word": words.squeeze(1)}
