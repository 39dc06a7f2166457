"""What makes a word of the translation, or of the source, correct."""

from dataclasses import dataclass

from cemt.labels.base import Labels

# The values of the measure `given`. Above 0 is correct, and BAD is an error whose severity nobody stated.
OK, BAD, MINOR, MAJOR = 1, 0, -1, -2


@dataclass
class WordLabels(Labels):
    level = "word"
    home = "cemt.labels.word_measures"
    built_in = ("pos", "wer", "per", "given")

    measure: str = "per"
    lowercase: bool = True


@dataclass
class SourceWordLabels(Labels):
    level = "source_word"
    home = "cemt.labels.word_measures"
    built_in = ("given",)

    lowercase: bool = True
