"""From the pieces that neural decoders print (`go@@ od`, `▁go od`, `go ￭od`) to text and words."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import split_spaces
from cemt.formats.inputs import warn_once
from cemt.formats.systems.nbest import links

_BYTES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")
_MOSES_ESCAPES = {
    **{"&amp;": "&", "&lt;": "<", "&gt;": ">", "&apos;": "'", "&quot;": '"'},
    **{"&#124;": "|", "&#91;": "[", "&#93;": "]", "@-@": "-"},
}
_ESCAPED = re.compile("|".join(_MOSES_ESCAPES))
_JOINER = "￭"  # OpenNMT's, on the side where a piece has no space
# Language tokens of M2M-100, NLLB, Marian, MADLAD and fairseq's mBART. A locale's name may be a word too, so mBART's
# other form counts only among SentencePiece's pieces, where a word would begin with ▁.
_LANGUAGE = re.compile(
    r"__[a-z]{2,3}(?:[_-]\w{2,4})?__|[a-z]{3}_[A-Z][a-z]{3}|>>[a-z]{2,3}(?:_\w+)?<<|<2[a-z]{2,3}(?:_\w+)?>"
    r"|\[[a-z]{2}_[A-Z]{2}\]|</?s>"
)
_LOCALE = re.compile("[a-z]{2}_[A-Z]{2}")
_MARKED = re.compile("[▁￭@_<]")
_NO_ALIGNMENT = "the alignment is left out; it needs source and translation in the decoder's pieces"
_NO_PIECES = "the decoder joined its pieces before printing, so only their total score is kept"


def join(line: str) -> str:
    """The text that a line of pieces spells, without language tokens and the Moses tokeniser's escapes."""
    pieces = split_spaces(line) if _MARKED.search(line) else []
    if "▁" in line or "@@" in line or _JOINER in line or len(text_span(pieces)) < len(pieces):
        line = " ".join(split_spaces("".join(_surfaces(pieces))))
        line = _BYTES.sub(lambda run: bytes.fromhex(re.sub("<0x|>", "", run[0])).decode(errors="replace"), line)
    return _ESCAPED.sub(lambda escape: _MOSES_ESCAPES[escape[0]], line)


def text_span(pieces: list[str]) -> range:
    """The positions of the pieces that spell text. Language tokens, `<s>` and `</s>` may stand before and after."""

    def frames(piece: str) -> bool:
        return bool(_LANGUAGE.fullmatch(piece) or (_LOCALE.fullmatch(piece) and any("▁" in other for other in pieces)))

    start, stop = 0, len(pieces)
    while start < min(stop, 3) and frames(pieces[start]):
        start += 1
    while stop > max(start, len(pieces) - 3) and frames(pieces[stop - 1]):
        stop -= 1
    return range(start, stop)


def piece_links(field: str) -> list[tuple[int, int]]:
    """Alignment as `0-0 2-1`, or as a row of comma-separated source weights for each target piece."""
    if "," not in field:
        return links(field)
    rows = [[float(weight) for weight in row.split(",")] for row in field.split()]
    strongest = [(row.index(max(row)), target) for target, row in enumerate(rows)]
    return [*strongest, (len(rows[0]) - 1, len(rows) - 1)]  # the two ends of sentence, which tell the lengths


def to_words(segments: Iterable[Segment]) -> Iterator[Segment]:
    """Turn segments whose texts and alignments are in pieces into segments of words."""
    warned: set[str] = set()
    for segment in segments:
        place = f"{segment.origin}, and perhaps later lines"
        for hypothesis in segment.hypotheses:
            if hypothesis.alignment is not None:
                hypothesis.alignment = _word_links(hypothesis, segment.source)
                if hypothesis.alignment is None:
                    warn_once(warned, "alignment", f"{place}: {_NO_ALIGNMENT}")
            if hypothesis.logprobs is not None and hypothesis.pieces is None:
                hypothesis.logprobs = None
                warn_once(warned, "pieces", f"{place}: {_NO_PIECES}")
            _drop_language(hypothesis)
            hypothesis.text = join(hypothesis.text)
        if any(hypothesis.alignment is not None for hypothesis in segment.hypotheses):
            for hypothesis in segment.hypotheses:
                hypothesis.words = split_spaces(hypothesis.text)
        segment.source = None if segment.source is None else join(segment.source)
        segment.references = [join(reference) for reference in segment.references]
        yield segment


def _drop_language(hypothesis: Hypothesis) -> None:
    """A language token is forced, so its value says nothing of the translation."""
    pieces, logprobs = hypothesis.pieces, hypothesis.logprobs
    if pieces and logprobs and len(span := text_span(pieces)) < len(pieces):
        hypothesis.pieces = pieces[span.start : span.stop]
        hypothesis.logprobs = logprobs[span.start : span.stop] + logprobs[span.stop : span.stop + 1]
        hypothesis.score = sum(hypothesis.logprobs)
        for token in pieces[: span.start]:  # where the decoder joined the text itself
            hypothesis.text = hypothesis.text.removeprefix(token).lstrip(" ")


def _surfaces(pieces: list[str]) -> list[str]:
    """Each piece as it stands in the text, with the spaces that it implies."""
    span = text_span(pieces)
    inner = pieces[span.start : span.stop]
    if any("▁" in piece for piece in inner):
        surfaces = [piece.replace("▁", " ") for piece in inner]
    elif any(_JOINER in piece for piece in inner):
        surfaces = [
            piece.strip(_JOINER) + ("" if piece.endswith(_JOINER) or following.startswith(_JOINER) else " ")
            for piece, following in pairwise([*inner, ""])
        ]
    else:
        surfaces = [piece[:-2] if piece.endswith("@@") else f"{piece} " for piece in inner]
    return [""] * span.start + surfaces + [""] * (len(pieces) - span.stop)


def _word_of_each(pieces: list[str]) -> list[int | None]:
    """The word that each piece starts in; None for a lone `▁`, and in a last place for the end of the sentence."""
    words: list[int | None] = []
    begun, inside = 0, False
    for surface in _surfaces(pieces):
        parts = split_spaces(surface)
        first = begun - (inside and not surface.startswith(" "))
        words.append(first if parts else None)
        if parts:
            begun = first + len(parts)
        if surface:
            inside = not surface.endswith(" ")
    return [*words, None]


def _word_links(hypothesis: Hypothesis, source: str | None) -> list[tuple[int, int]] | None:
    pieces = split_spaces(hypothesis.text)
    if source is None or (hypothesis.logprobs is not None and hypothesis.pieces != pieces):
        return None
    sources, targets = _word_of_each(split_spaces(source)), _word_of_each(pieces)
    try:
        pairs = {(sources[i], targets[j]) for i, j in hypothesis.alignment or ()}
    except IndexError:
        return None
    return sorted((i, j) for i, j in pairs if i is not None and j is not None)
