"""Pieces (BPE, SentencePiece, byte-level) mapped to words by aligning their bytes."""

import html
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate

import numpy as np
from rapidfuzz.distance import Indel

from cemt.corpus.normalizing import decomposed
from cemt.corpus.rows import Rows

MAX_MISMATCH = 0.25  # past this share of unaligned bytes, the pieces are taken to spell another sentence
_SPECIAL = frozenset({"<s>", "</s>", "<pad>", "<|endoftext|>", "<|end|>", "<|im_end|>"})


@lru_cache(maxsize=1 << 16)
def _spell_word(word: str) -> bytes:
    """Without white space, and decomposed: then a piece that is a bare accent spells its share of the word."""
    return "".join(decomposed(word).split()).encode()


@lru_cache(maxsize=1 << 16)
def _spell_piece(piece: str) -> bytes:
    if piece in _SPECIAL:
        return b""
    if re.fullmatch(r"( |<0x[0-9A-Fa-f]{2}>)+", piece):
        return b"".join(bytes.fromhex(re.sub(r"<0x|>", "", piece)).split())
    text = re.sub(r"^@([-,.])@$", r"\1", piece).removesuffix("@@").removesuffix("</w>").replace("▁", "")
    text = text.strip("￭")
    return _spell_word(html.unescape(text) if ";" in text else text)


@cache
def _byte_alphabet() -> dict[int, int]:
    """Byte-level BPE prints the 68 bytes that are not printable Latin-1 as U+0100 onwards."""
    hidden = [*range(33), *range(127, 161), 173]
    return {256 + n: byte for n, byte in enumerate(hidden)}


def _spell_byte_level(piece: str) -> bytes:
    return b"" if piece in _SPECIAL else b"".join(piece.translate(_byte_alphabet()).encode("latin-1", "ignore").split())


def _spell_bytes(piece: str) -> bytes:
    """As it stands, for pieces such as `a<0xE4>`: the parts of a character cannot be decomposed."""
    raw = b"" if piece in _SPECIAL else piece.replace("▁", "").encode()
    return b"".join(re.sub(rb"<0x([0-9A-Fa-f]{2})>", lambda byte: bytes([int(byte[1], 16)]), raw).split())


def spell(pieces: Sequence[str], text: str) -> bool:
    """Whether the pieces spell the text, give or take `MAX_MISMATCH`."""
    return _ends(pieces, text.split()) is not None


def _ends(pieces: Sequence[str], words: Sequence[str]) -> tuple[list[int], list[int]] | None:
    """Where each piece and each word ends, in bytes of the words; None if they spell different texts."""
    readings = []
    for spell_piece, spell_word in (
        (_spell_piece, _spell_word),
        (_spell_byte_level, str.encode),
        (_spell_bytes, str.encode),
    ):
        if spell_piece is _spell_bytes and not any("<0x" in piece for piece in pieces):
            break
        piece_bytes, word_bytes = list(map(spell_piece, pieces)), list(map(spell_word, words))
        ends = list(accumulate(map(len, piece_bytes))), list(accumulate(map(len, word_bytes)))
        spelt, text = b"".join(piece_bytes), b"".join(word_bytes)
        if spelt == text:
            return ends if spelt else None
        readings.append((Indel.normalized_distance(spelt, text), spelt, text, ends))
    mismatch, spelt, text, (piece_ends, word_ends) = min(readings)
    if mismatch > MAX_MISMATCH:
        return None
    knots = [(0, 0)]
    for a, b, size in Indel.opcodes(spelt, text).as_matching_blocks():
        knots += [(a, b), (a + size, b + size)]
    moved = np.interp(piece_ends, *np.array(knots).T)
    return np.rint(moved).astype(int).tolist(), word_ends


class PieceMap:
    """The pieces that each word overlaps, for many hypotheses at once.

    A piece that spells nothing, such as a lone space, goes with the next word.
    """

    def __init__(self, pieces: Sequence[Sequence[str]], words: Sequence[Sequence[str]]) -> None:
        piece_rows, word_rows = Rows([len(p) for p in pieces]), Rows([len(w) for w in words])
        self.mismatched = np.zeros(len(words), bool)
        piece_ends: list[int] = []
        word_ends: list[int] = []
        for h, (its_pieces, its_words) in enumerate(zip(pieces, words, strict=True)):
            ends = _ends(its_pieces, its_words) if its_words else None
            self.mismatched[h] = ends is None and bool(its_words)
            piece_ends += ends[0] if ends else [0] * len(its_pieces)
            word_ends += ends[1] if ends else [0] * len(its_words)
        word_end, piece_end = np.array(word_ends, np.int64), np.array(piece_ends, np.int64)
        last_byte = piece_rows.spread(np.maximum(word_rows.max(word_end).astype(np.int64) - 1, 0))
        piece_start = np.minimum(piece_rows.previous(piece_end, 0), last_byte)
        word_start = word_rows.previous(word_end, 0)

        # Each hypothesis gets its own stretch of the number line, so that one search serves all.
        piece_base, word_base = piece_rows.owner << 32, word_rows.owner << 32
        first = np.searchsorted(piece_base + np.maximum(piece_end, piece_start + 1), word_base + word_start, "right")
        stop = np.searchsorted(piece_base + piece_start, word_base + word_end)
        self._missing = word_rows.spread(self.mismatched)
        first = np.minimum(first, word_rows.spread(piece_rows.offsets[1:]) - 1)
        self.words = Rows(np.where(self._missing, 0, np.maximum(stop - first, 1)))
        self._pieces = self.words.spread(first) + self.words.position

    def reduce(self, how: str, per_piece: np.ndarray) -> np.ndarray:
        """The sum, mean, min or max over each word's pieces; NaN where the pieces spell another text."""
        return np.where(self._missing, np.nan, getattr(self.words, how)(per_piece[self._pieces]))
