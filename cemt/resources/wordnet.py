"""English word senses and similarity, from WordNet through NLTK."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

from cemt.errors import InputError, require
from cemt.resources.loaded import Arrays, Resources
from cemt.resources.resource import Resource

_SENSES = 3  # similarity looks at each word's first senses only


class WordNet:
    def __init__(self, version: str | None = None) -> None:
        self._pinned = version
        self.synsets = cache(lambda word: self._corpus.synsets(word.lower()))
        self.similarity = cache(self._similarity)

    @cached_property
    def _corpus(self) -> Any:
        corpus = require("nltk.corpus", "wordnet").wordnet
        try:
            version = corpus.get_version()
        except LookupError:
            raise InputError("WordNet is missing: run python -m nltk.downloader wordnet, or set NLTK_DATA") from None
        if self._pinned not in (None, version):
            raise InputError(f"the model was trained with WordNet {self._pinned}, and NLTK has {version}")
        return corpus

    @property
    def version(self) -> str:
        return str(self._corpus.get_version())

    def _similarity(self, a: str, b: str) -> float:
        """1 for the same word; else the highest path similarity between senses of one part of speech, or 0."""
        if a.lower() == b.lower():
            return 1.0
        pairs = [(x, y) for x in self.synsets(a)[:_SENSES] for y in self.synsets(b)[:_SENSES] if x.pos() == y.pos()]
        return max((x.path_similarity(y) or 0.0 for x, y in pairs), default=0.0)


class EnglishWordNet(Resource):
    name, switch, settings = "wordnet", "wordnet", ("wordnet_version",)

    def load(self, arrays: Arrays, resources: Resources) -> WordNet:
        return WordNet(resources.settings.get("wordnet_version"))

    def pin(self, loaded: WordNet) -> dict[str, Any]:
        return {"wordnet_version": loaded.version}

    def describe(self, settings: Mapping[str, Any]) -> str:
        return f"WordNet {settings['wordnet_version']}"


WORDNET = EnglishWordNet()
