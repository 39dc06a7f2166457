"""The checks that compare a segment with the rest of its job. They need a first pass over all of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cemt.checks.text.opposites import are_opposites, is_borne_out
from cemt.checks.text.pair import comparable
from cemt.checks.text.words import UNSPACED, phrase, quoted, stem
from cemt.corpus.findings import Finding
from cemt.corpus.records import Segment

_LONGEST = 200  # characters of a source that is remembered
_LABEL = 4  # words; a longer text without a key may rightly be translated in several ways
_MOST = 10  # sources that are remembered for one translation
_Words = tuple[str, ...]


@dataclass
class _Index:
    """The short segments of one language pair and one system."""

    sources: dict[_Words, dict[_Words, str]] = field(default_factory=lambda: defaultdict(dict))  # by translation
    translations: dict[object, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    translated: Counter[str] = field(default_factory=Counter)  # source words that a translation does not repeat
    kept: Counter[str] = field(default_factory=Counter)


class Job:
    """What is remembered of a job: how it translates each short source, and each word."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._indices: dict[object, _Index] = defaultdict(_Index)
        for segment in segments:
            if segment.source and len(segment.source) <= _LONGEST:
                self._add(segment, segment.source, segment.hypotheses[0].text)

    def index_for(self, segment: Segment) -> _Index:
        return self._indices[tuple(segment.languages or ()), segment.hypotheses[0].system]

    def _add(self, segment: Segment, source: str, text: str) -> None:
        index, old, new = self.index_for(segment), phrase(source), phrase(text)
        if not new or old == new:
            return
        if len(index.sources[new]) < _MOST:
            index.sources[new].setdefault(old, source)
        if segment.key or (len(old) <= _LABEL and source[-1].isalpha() and not UNSPACED.search(source)):
            index.translations[_in_context(segment)][text] += 1
        joined = " ".join(new)
        for word in set(old):
            (index.kept if stem(word) in joined else index.translated)[word] += 1


def _in_context(segment: Segment) -> object:
    return segment.source, segment.key, segment.plural and segment.plural.form, segment.max_length


def same_translation(segment: Segment, job: Job) -> Iterator[Finding]:
    """The job has the same translation for a source that means something else."""
    if not (pair := comparable(segment)):
        return
    others = job.index_for(segment).sources.get(phrase(pair.translation.text), {})
    own = phrase(pair.source.text) if len(others) > 1 else ()
    for words, other in others.items() if own else ():
        is_unrelated = pair.source.text.isascii() and _are_unrelated(own, words)
        if is_unrelated or (are_opposites(own, words) and not is_borne_out(pair, other)):
            yield Finding("same_translation", f"The job has the same translation for {quoted(other)}.")
            return


def _are_unrelated(first: _Words, second: _Words) -> bool:
    """Sentences with no longer word in common, as when a translation is pasted into the wrong row."""
    ours, theirs = ({stem(word) for word in words if len(word) > 3} for words in (first, second))
    return min(len(ours), len(theirs)) >= 3 and not ours & theirs


def inconsistent(segment: Segment, job: Job) -> Iterator[Finding]:
    """The job translates the same source in another way under the same key, or a label without a key."""
    text = segment.hypotheses[0].text
    counts = job.index_for(segment).translations.get(_in_context(segment), Counter())
    if len(counts) > 1 and phrase(usual := max(counts, key=counts.__getitem__)) != phrase(text):
        yield Finding("inconsistent", f"The job also translates this source as {quoted(usual)}.")


def untranslated(segment: Segment, job: Job) -> Iterator[Finding]:
    """A short source is left as it was, though the job translates its words elsewhere."""
    if not (pair := comparable(segment)) or pair.source.folded != pair.translation.folded:
        return
    if pair.source.language == pair.translation.language and pair.translation.tag:  # en-US to en-GB
        return
    index, names = job.index_for(segment), phrase(" ".join(segment.protected or ()))
    for word in pair.translation.words:
        is_word = len(word.folded) > 2 and not pair.translation.text[word.start : word.end].isupper()
        if is_word and word.folded not in names and index.translated[word.folded] and not index.kept[word.folded]:
            message = f"The job translates {pair.translation.quote(word.start, word.end)} elsewhere, but not here."
            yield pair.translation.finding("untranslated", message, word.start, word.end)
            return
