"""Translation edit rate (Snover et al., 2006): word edits and block shifts, over the length of the reference.

The least number of edits is too costly to find, so the search defines TER. This one makes sacrebleu's choices, and
gives its values: it takes the best shift until none helps, and aligns within a band around the diagonal.
"""

import math

import numpy as np

from cemt.compiling import compiled
from cemt.corpus.rows import ratio
from cemt.corpus.text import Text
from cemt.labels.references import References

_LONGEST_BLOCK = 10
_FARTHEST_MATCH = 50  # between a block and the same words in the reference
_MOST_SHIFTS_TRIED = 1000  # for one pair of texts
_BAND = 25  # to either side of the diagonal
_UNREACHED = 2**29


def ter(references: References) -> np.ndarray:
    """For each hypothesis, its fewest edits to any reference over the references' mean length; at most 1."""
    target, text = _split_on_any_space(references.chunk.target), _split_on_any_space(references.text)
    words, wanted = (target.keys, text.keys) if references.lowercase else (target.cased_keys, text.cased_keys)
    each = [_all_edits(words, target.offsets, wanted, text.offsets, chosen) for chosen in references.in_turn()]
    edits, length = np.min(each, axis=0), references.chunk.lists.spread(references.sets.mean(text.lengths))
    return np.where(length > 0, np.minimum(ratio(edits, length), 1), edits > 0)


def _split_on_any_space(text: Text) -> Text:
    """Pre-tokenised words may hold a no-break space, at which TER splits too."""
    parts = Text.of(form.split() for form in text.forms)
    return Text(text.sum(parts.lengths[text.ids]), parts.ids[parts.items(text.ids)], parts.forms)


@compiled
def _all_edits(
    words: np.ndarray, offsets: np.ndarray, wanted: np.ndarray, wanted_offsets: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    edits = np.empty(len(chosen), np.int64)
    for h, r in enumerate(chosen):
        edits[h] = _edits(words[offsets[h] : offsets[h + 1]].copy(), wanted[wanted_offsets[r] : wanted_offsets[r + 1]])
    return edits


@compiled
def _edits(hypothesis: np.ndarray, reference: np.ndarray) -> int:
    """Shifts, insertions, deletions and substitutions.

    forward[i, j] is the distance between the first i and j words, and backward[i, j] that between the last i and j.
    A shift changes only the words that it moves or passes, so trying it takes only their rows.
    """
    n, m = len(hypothesis), len(reference)
    if n == 0 or m == 0:
        return n + m
    band = _band(n, m)
    band_backward, reference_backward = m + 1 - band[::-1, ::-1], reference[::-1].copy()
    forward = np.full((n + 1, m + 1), _UNREACHED, np.int32)
    backward, trial = forward.copy(), forward.copy()
    for j in range(m + 1):  # loops compile much faster than assignments to slices
        forward[0, j], backward[0, j] = j, j if j < band_backward[0, 1] else _UNREACHED
    shifted, shifts, budget = hypothesis.copy(), 0, _MOST_SHIFTS_TRIED
    while True:
        _fill(forward, hypothesis, reference, band, 0, n)
        candidates = _candidates(hypothesis, reference, forward, budget)
        budget -= len(candidates)
        if budget <= 0 or len(candidates) == 0:
            return shifts + forward[n, m]
        _fill(backward, hypothesis[::-1].copy(), reference_backward, band_backward, 0, n)
        best = (0, 0, 0, 0)  # the greatest gain, then the longest block, the earliest, and the earliest place
        for start, length, place in candidates:
            first, stop = _shift(hypothesis, start, length, place, shifted)
            for j in range(band[first, 0], band[first, 1]):
                trial[first, j] = forward[first, j]
            _fill(trial, shifted, reference, band, first, stop)
            distance = _UNREACHED
            for j in range(band[stop, 0], band[stop, 1]):
                distance = min(distance, trial[stop, j] + backward[n - stop, m - j])
            rank = (forward[n, m] - distance, length, -start, -place)
            if rank > best:
                best = rank
        if best[0] == 0:
            return shifts + forward[n, m]
        first, stop = _shift(hypothesis, -best[2], best[1], -best[3], shifted)
        for i in range(first, stop):
            hypothesis[i] = shifted[i]
        shifts += 1


@compiled
def _band(n: int, m: int) -> np.ndarray:
    """For each row, its first column and the one after its last. A steep diagonal needs a wider band."""
    slope = m / n
    width = math.ceil(slope / 2 + _BAND) if slope / 2 > _BAND else _BAND
    band = np.empty((n + 1, 2), np.int64)
    for i in range(n + 1):
        middle = math.floor(i * slope)
        band[i, 0], band[i, 1] = max(0, middle - width), min(m + 1, middle + width) if 0 < i < n else m + 1
    return band


@compiled
def _fill(
    table: np.ndarray, hypothesis: np.ndarray, reference: np.ndarray, band: np.ndarray, first: int, stop: int
) -> None:
    """The rows after `first`, up to `stop`."""
    for i in range(first + 1, stop + 1):
        cost = _UNREACHED
        for j in range(band[i, 0], band[i, 1]):
            cost = min(cost, table[i - 1, j]) + 1
            if j:
                cost = min(cost, table[i - 1, j - 1] + (hypothesis[i - 1] != reference[j - 1]))
            table[i, j] = cost


@compiled
def _align(hypothesis: np.ndarray, reference: np.ndarray, forward: np.ndarray) -> tuple[np.ndarray, ...]:
    """The hits on either side, and for each j the number of hypothesis words up to the j-th of the reference."""
    i, j = len(hypothesis), len(reference)
    hits, reference_hits, places = np.zeros(i, np.bool_), np.zeros(j, np.bool_), np.zeros(j + 1, np.int64)
    while j:
        places[j] = i
        equal = i > 0 and hypothesis[i - 1] == reference[j - 1]
        if i and forward[i, j] == forward[i - 1, j - 1] + (not equal):
            i, j = i - 1, j - 1
            hits[i] = reference_hits[j] = equal
        elif i and forward[i, j] == forward[i - 1, j] + 1:
            i -= 1
        else:
            j -= 1
    return hits, reference_hits, places


@compiled
def _candidates(
    hypothesis: np.ndarray, reference: np.ndarray, forward: np.ndarray, budget: int
) -> list[tuple[int, int, int]]:
    """(start, length, place) for moving each block that the reference has, with an error on both sides, near there."""
    n, m = len(hypothesis), len(reference)
    hits, reference_hits, places = _align(hypothesis, reference, forward)
    found = []
    for start in range(n):
        for match in range(max(0, start - _FARTHEST_MATCH), min(m, start + _FARTHEST_MATCH + 1)):
            all_hits = all_reference_hits = True
            for last in range(min(_LONGEST_BLOCK, n - start, m - match)):
                if hypothesis[start + last] != reference[match + last]:
                    break
                all_hits &= hits[start + last]
                all_reference_hits &= reference_hits[match + last]
                if all_hits or all_reference_hits or start < places[match + 1] <= start + last + 1:
                    continue
                for j in range(match, match + last + 2):
                    if j == match or places[j] != places[j - 1]:
                        found.append((start, last + 1, places[j]))
                if len(found) >= budget:
                    return found
    return found


@compiled
def _shift(words: np.ndarray, start: int, length: int, place: int, shifted: np.ndarray) -> tuple[int, int]:
    """Move a block to before `place`. Write only the stretch that changes to `shifted`, and return its bounds."""
    new_start = place - length if place > start + length else min(place, len(words) - length)
    first, stop = min(start, new_start), max(start, new_start) + length
    for i in range(first, stop):
        shifted[i] = words[first + (i - first + start - new_start) % (stop - first)]
    return first, stop
