"""The checks that compare a segment with the rest of its job. They need a first pass over all of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from cemt.checks.negation import knows_negations, may_negate
from cemt.checks.text.marks import Fault
from cemt.checks.text.sides import Side, sides
from cemt.checks.text.words import phrase, quoted, stem, word_lists
from cemt.corpus.records import Segment
from cemt.corpus.tokens import has_unspaced

_LONGEST = 200  # characters of a source that is remembered
_LABEL = 4  # words; a longer text without a key may rightly be translated in several ways
_MOST = 10  # sources that are remembered for one translation
_Words = tuple[str, ...]


class Job:
    """How one system translates each short source, and each word, in one language pair."""

    def __init__(self) -> None:
        self.sources: dict[_Words, dict[_Words, str]] = defaultdict(dict)  # by translation
        self.translations: dict[object, Counter[str]] = defaultdict(Counter)  # by context
        self.translated: set[str] = set()  # source words that some translation does not repeat
        self.kept: set[str] = set()

    def add(self, segment: Segment) -> None:
        source, text = segment.source or "", segment.hypotheses[0].text
        if not 0 < len(source) <= _LONGEST or not (new := phrase(text)) or (old := phrase(source)) == new:
            return
        if len(self.sources[new]) < _MOST:
            self.sources[new].setdefault(old, source)
        if segment.key or (len(old) <= _LABEL and source[-1].isalpha() and not has_unspaced(source)):
            self.translations[_context(segment)][text] += 1
        joined = " ".join(new)
        for word in old:
            (self.kept if stem(word) in joined else self.translated).add(word)


def job_key(segment: Segment) -> object:
    return tuple(segment.languages or ()), segment.hypotheses[0].system


def _context(segment: Segment) -> object:
    return segment.source, segment.key, segment.plural and segment.plural.form, segment.max_length


def same_translation(source: Side, translation: Side, job: Job) -> Iterator[Fault]:
    """The job has the same translation for a source that means something else."""
    others = job.sources.get(phrase(translation.text), {})
    own = phrase(source.text) if len(others) > 1 else ()
    for words, other in others.items() if own else ():
        is_unrelated = source.text.isascii() and _are_unrelated(own, words)
        if is_unrelated or (_are_opposites(set(own), set(words)) and not _fits_better(source, other)):
            yield Fault(f"The job has the same translation for {quoted(other)}.")
            return


def _are_unrelated(first: _Words, second: _Words) -> bool:
    """Sentences with no longer word in common, as when a translation is pasted into the wrong row."""
    ours, theirs = ({stem(word) for word in words if len(word) > 3} for words in (first, second))
    return min(len(ours), len(theirs)) >= 3 and not ours & theirs


def _are_opposites(first: set[str], second: set[str]) -> bool:
    """One text has a word's opposite in its place, as "Disable backups" has, or adds a negation and nothing else."""
    ours, theirs = first - second, second - first
    if not (ours and theirs):
        added = ours | theirs
        return bool(added & _listed("negations")) and added <= _listed("negations") | _listed("auxiliaries")
    return max(len(ours), len(theirs)) <= 2 and any(_opposed(a, b) or _opposed(b, a) for a in ours for b in theirs)


def _opposed(positive: str, negative: str) -> bool:
    roots = {positive, positive.removeprefix("en"), positive.removeprefix("in")}
    prefixed = {prefix + root for prefix in _listed("prefixes") for root in roots if len(root) > 3}
    return negative in prefixed or f"{positive}/{negative}" in _listed("pairs")


@cache
def _listed(name: str) -> set[str]:
    return set(word_lists("english")["opposites"][name].split())


def _fits_better(source: Side, other_source: str) -> bool:
    """Whether the translation is negative or not just as its source is, and unlike the other source."""
    texts = source, source.other, sides(replace(source.segment, source=other_source))[0]
    own, translated, rival = (may_negate(side, weakly=False) for side in texts)
    return all(map(knows_negations, texts)) and own == translated != rival


def inconsistent(source: Side, translation: Side, job: Job) -> Iterator[Fault]:
    """The job translates the same source in another way under the same key, or a label without a key."""
    counts = job.translations.get(_context(source.segment), Counter())
    if len(counts) > 1 and phrase(usual := max(counts, key=counts.__getitem__)) != phrase(translation.text):
        yield Fault(f"The job also translates this source as {quoted(usual)}.")


def untranslated(source: Side, translation: Side, job: Job) -> Iterator[Fault]:
    """A short source is left as it was, though the job translates its words elsewhere."""
    if source.folded != translation.folded or (translation.tag and source.language == translation.language):
        return
    names = phrase(" ".join(source.protected))
    for word, start, end in translation.words:
        is_word = len(word) > 2 and not translation.text[start:end].isupper()
        if is_word and word not in names and word in job.translated and word not in job.kept:
            yield Fault(f"The job translates {translation.quote(start, end)} elsewhere, but not here.", (start, end))
            return
