"""N-best lists of Moses, Joshua and cdec: `id ||| text ||| features ||| total`, and perhaps alignments after that."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache

from cemt.corpus.limits import MAX_LIST_READ
from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import split_spaces
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Options
from cemt.formats.lines import filled_lines

_SPAN = re.compile(r"\|(\d+)-(\d+)\|")
_TRACE = re.compile(r"\|(\d+-\d+),wa=([-\d ]*)(?:,[^|]*)?\|")  # Moses' -report-segmentation-enriched
_LINKS = re.compile(r"(?:\s*\d+-\d+\b)+\s*")
_PHRASE = re.compile(r"(\d+)(?:-(\d+))?=(\d+)(?:-(\d+))?")
_PHRASES = re.compile(rf"(?:\s*{_PHRASE.pattern}\b)+\s*")


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    features = FeatureParser()
    indexed = False  # whether the file refers to words by position

    def parse(fields: list[str]) -> Hypothesis:
        nonlocal indexed
        try:
            hypothesis = Hypothesis(fields[1].strip(" \t"), float(fields[3]), features(fields[2]))
        except ValueError:
            if "WordScores=" in fields[2] or "F0=" in "".join(fields[3:]):
                raise ValueError("this is Marian's layout; use --format marian (data.format=marian)") from None
            raise
        if ",wa=" in hypothesis.text:
            _take_traces(hypothesis)
        elif "|" in hypothesis.text:
            _take_spans(hypothesis)
        for field in fields[4:]:
            if _LINKS.fullmatch(field):
                hypothesis.alignment = links(field)
            elif _PHRASES.fullmatch(field):
                phrases = _PHRASE.findall(field)
                hypothesis.phrases = [(int(a), int(b or a), int(c), int(d or c)) for a, b, c, d in phrases]
        indexed = indexed or hypothesis.phrases is not None or hypothesis.alignment is not None
        return hypothesis

    for segment in read_lists(path, options, parse):
        segment.sparse = features.sparse
        if indexed:
            for hypothesis in segment.hypotheses:
                hypothesis.words = hypothesis.words or split_spaces(hypothesis.text)
        yield segment


def read_lists(path: StrPath, options: Options, parse: Callable[[list[str]], Hypothesis]) -> Iterator[Segment]:
    """Group `|||` lines by their id. `parse` turns a line's fields into a hypothesis, or raises ValueError."""
    segment, current = None, -1
    for origin, line in filled_lines(path, options.encoding):
        fields = line.split("|||")
        try:
            if len(fields) < 4:
                raise ValueError(f"expected `id ||| text ||| features ||| total`, but found {len(fields)} field(s)")
            index, hypothesis = int(fields[0]), parse(fields)
        except ValueError as error:
            raise line_fault(origin, error) from None
        if index != current and (segment is not None or options.side_files):
            check_next_id(current, index, origin)
        if segment is None or index != current:
            if segment is not None:
                yield segment
            segment, current = Segment(id=str(index), hypotheses=[]), index
            segment.origin = origin
        if len(segment.hypotheses) == MAX_LIST_READ:
            raise InputError(f"{origin}: more hypotheses in one list than the limit of {MAX_LIST_READ:,}")
        if not math.isfinite(sum((hypothesis.features or {}).values(), hypothesis.score or 0.0)):
            raise InputError(f"{origin}: a score is infinite or not a number; scores must be finite")
        segment.hypotheses.append(hypothesis)
    if segment is not None:
        yield segment


def check_next_id(previous: int, index: int, origin: str) -> None:
    if index <= previous:
        raise InputError(f"{origin}: id {index} after id {previous}; the lists must be in order of id, from 0")
    if index > previous + 1:
        missing = f"id {index - 1} is" if index == previous + 2 else f"ids {previous + 1} to {index - 1} are"
        raise InputError(f"{origin}: {missing} missing")


def line_fault(origin: str, error: ValueError) -> InputError:
    """The error with its place, and with Python's own complaints about numbers put in a user's words."""
    cause = str(error).replace("could not convert string to float:", "expected a number, but found")
    cause = cause.replace("invalid literal for int() with base 10:", "expected a whole number, but found")
    return InputError(f"{origin}: {cause}")


def links(field: str) -> list[tuple[int, int]]:
    """Word alignment as `0-0 2-1`."""
    return [(int(source), int(target)) for source, _, target in (link.partition("-") for link in field.split())]


class FeatureParser:
    """Reads `-1 -2` as f0 and f1, `lm: -1 -2` or `lm= -1 -2` as lm_0 and lm_1, and `lm=-1` as lm."""

    def __init__(self) -> None:
        self.sparse = False  # whether the style seen so far leaves out zeros
        self._labels: list[tuple[int, str]] = []  # the last line's, with their positions, last first
        self._names: list[str] = []

    def __call__(self, field: str) -> dict[str, float]:
        tokens = field.split()
        if tokens and "=" in tokens[0][:-1]:
            self.sparse = True
            return {name: float(value) for name, _, value in (token.rpartition("=") for token in tokens)}
        labels = self._labels
        if len(tokens) != len(labels) + len(self._names) or (labels and any(tokens[i] != text for i, text in labels)):
            self._learn_layout(tokens)
        for position, _ in self._labels:
            del tokens[position]
        return dict(zip(self._names, map(float, tokens)))  # noqa: B905 (the lengths were just compared)

    def _learn_layout(self, tokens: list[str]) -> None:
        self._labels, owners, owner = [], [], ""
        for position, token in enumerate(tokens):
            if token[-1] in ":=":
                self._labels.insert(0, (position, token))
                owner = token[:-1]
                self.sparse = self.sparse or "_" in owner  # how Moses marks its sparse features
            else:
                owners.append(owner)
        sizes, seen = Counter(owners), Counter[str]()
        self._names = []
        for owner in owners:
            numbered = f"{owner}_{seen[owner]}" if owner else f"f{seen[owner]}"
            self._names.append(owner if owner and sizes[owner] == 1 else numbered)
            seen[owner] += 1


@lru_cache(maxsize=2**14)  # a list's hypotheses share most of their phrases
def _phrase(text: str) -> tuple[list[str], tuple[int, int] | None]:
    """The words and the source span of `a night |1-1`, which was cut off before a closing bar."""
    *words, last = split_spaces(f"{text}|")
    span = _SPAN.fullmatch(last)
    return (words, (int(span[1]), int(span[2]))) if span else ([*words, last], None)


def _take_traces(hypothesis: Hypothesis) -> None:
    """A trace, as in `a night |1-1,wa=0-1,total=-2|`, adds links that count from the phrase's start, and scores."""
    within = {span: links(printed) for span, printed in _TRACE.findall(hypothesis.text)}
    hypothesis.text = _TRACE.sub(r"|\1|", hypothesis.text)
    _take_spans(hypothesis)
    if any(within.values()):
        hypothesis.alignment = [
            (source + i, target + j)
            for source, last, target, _ in hypothesis.phrases or ()
            for i, j in within.get(f"{source}-{last}", ())
        ]


def _take_spans(hypothesis: Hypothesis) -> None:
    """Move the source spans that follow phrases, as in `a night |1-1|`, from the text to `phrases`."""
    *closed, rest = f"{hypothesis.text} ".split("| ")
    words: list[str] = []
    phrases, first, found = [], 0, False
    for more, span in map(_phrase, closed):
        words += more
        if span:
            if (end := len(words)) > first:
                phrases.append((span[0], span[1], first, end - 1))
            first, found = end, True
    if found:
        if rest:
            words += split_spaces(rest)
        hypothesis.text, hypothesis.words, hypothesis.phrases = " ".join(words), words, phrases
