"""An outside n-gram language model, read through KenLM, and its view of the translation."""

import hashlib
import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cemt.corpus.text import Text
from cemt.errors import InputError, require
from cemt.features.family import Family
from cemt.features.feature import Context, shared
from cemt.resources.resource import Arrays, Resource, Resources


class Arpa:
    """An ARPA or KenLM binary file. It sees words as the chunk has them, so its casing and tokens must match."""

    def __init__(self, path: str, pinned_checksum: str | None = None) -> None:
        self.path = Path(path).expanduser().resolve()
        if not self.path.is_file():
            raise InputError(f"the language model {self.path} is missing")
        with self.path.open("rb") as file:
            self.checksum = hashlib.file_digest(file, "sha256").hexdigest()
        if pinned_checksum not in (None, self.checksum):
            raise InputError(f"the language model {self.path} is not the one this model was trained with")

    @cached_property
    def _model(self) -> Any:
        kenlm = require("kenlm", "arpa")
        config = kenlm.Config()
        config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
        try:
            return kenlm.Model(str(self.path), config)
        except OSError as error:
            cause = str(error.__cause__ or error).splitlines()[-1]
            raise InputError(f"{self.path} is not an ARPA or KenLM file that can be read: {cause}") from None

    def read(self, text: Text) -> np.ndarray:
        """[words + sentences, 3]: log-probability, n-gram length, and 1 if unknown, of each word and sentence end."""
        forms = ["_".join(form.split()) or "_" for form in text.forms]
        sentences = (" ".join(forms[i] for i in ids) for ids in text.split(text.ids.tolist()))
        rows = [row for sentence in sentences for row in self._model.full_scores(sentence)]
        return np.array(rows, np.float64) * [math.log(10), 1, 1]


class OutsideLanguageModel(Resource):
    name, switch, settings = "arpa", "arpa", ("arpa_checksum",)

    def load(self, arrays: Arrays, resources: Resources) -> Arpa:
        return Arpa(resources.settings["arpa"], resources.settings.get("arpa_checksum"))

    def pin(self, loaded: Arpa) -> dict[str, Any]:
        return {"arpa": str(loaded.path), "arpa_checksum": loaded.checksum}

    def describe(self, settings: Mapping[str, Any]) -> str:
        return f"the language model {settings['arpa']}"


ARPA = OutsideLanguageModel()


@shared
def _reading(c: Context) -> tuple[np.ndarray, np.ndarray]:
    """The log-probability, n-gram length and unknown flag of each word, and the log-probability of each end."""
    rows, ends = c.resource(ARPA).read(c.target), c.target.offsets[1:] + np.arange(len(c.target))
    return np.delete(rows, ends, axis=0).T, rows[ends, 0]


def features() -> Family:
    family, lm = Family("arpa", ("BI", "T"), resources=[ARPA]), "the outside LM"
    logprob = family.word("arpa_lm", f"Log-probability of the word under {lm}", lambda c: _reading(c)[0][0])
    order = family.word("arpa_ngram", f"Longest n-gram ending here that {lm} has", lambda c: _reading(c)[0][1])
    family.summarize(logprob, "sum", "mean", "min")
    family.summarize(order, "mean")
    family.sentence("arpa_end", f"Log-probability of the sentence's end under {lm}", lambda c: _reading(c)[1])
    family.sentence("arpa_unknown", f"Share of the words that {lm} lacks", lambda c: c.target.mean(_reading(c)[0][2]))
    return family
