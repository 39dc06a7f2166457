"""The levels that confidence is estimated at. Code looks a level up here, and does not compare its name."""

from dataclasses import dataclass

from cemt.corpus.findings import Side


@dataclass(frozen=True)
class Level:
    """What has one row in a level's matrix. Its name in `LEVELS` is also its key in configurations and batches."""

    noun: str  # for messages
    lengths: str | None = None  # the field of a batch that counts each hypothesis's rows; None: it has one
    tags: str | None = None  # the field of a hypothesis that has its given labels
    output: str | None = None  # the field of a scored hypothesis that lists its rows
    of_source: bool = False  # its rows are words of the source, not of the translation
    categorical: bool = False  # its rows have ids, too: the word itself, and categorical features

    @property
    def side(self) -> Side:
        return "source" if self.of_source else "translation"


LEVELS = {
    "sentence": Level("sentence"),
    "word": Level("word", lengths="lengths", tags="tags", output="words", categorical=True),
    "source_word": Level(
        "source word", lengths="source_lengths", tags="source_tags", output="source_words", of_source=True
    ),
}
