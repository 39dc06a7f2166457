"""The page in which a reviewer marks a sample. It knows nothing of the model's verdicts."""

from collections.abc import Iterable
from typing import Any

import msgspec
import xxhash

from cemt.corpus import tokens
from cemt.corpus.findings import Side
from cemt.corpus.records import Segment
from cemt.files import StrPath
from cemt.reports.page_template import write_page
from cemt.reports.page_text import Passage, segment_row


def write_marking_page(
    segments: Iterable[Segment],
    path: StrPath,
    *,
    title: str = "Translations",
    question: str = "Can the translation be kept as it is?",
) -> None:
    """Write a page that asks the question of each segment's first hypothesis, in order.

    It saves all the records again. A marked one has `quality.kept` and perhaps `errors` and `meta.reviewer`.
    """
    rows = [_row(segment, position) for position, segment in enumerate(segments, 1)]
    digest = xxhash.xxh3_128_hexdigest(msgspec.json.encode([row["record"] for row in rows]))
    write_page("marking.html", path, title=title, data={"digest": digest, "rows": rows}, question=question)


def _row(segment: Segment, position: int) -> dict[str, Any]:
    row = segment_row(segment, position)
    sides: tuple[Side, ...] = ("source", "translation")
    for side in sides:
        row[side]["words"] = _words(Passage(segment, side))
    return row | _record(segment) | {"position": None, "references": [], "note": segment.note}


def _words(passage: Passage) -> list[list[int]]:
    """Each word's range in the text as it is shown, and then in the record's."""
    words = tokens.split_unicode(passage.plain)
    starts = tokens.starts(passage.plain, words)
    return [[*passage.place(n, n + len(word)), n, n + len(word)] for n, word in zip(starts, words, strict=True)]


def _record(segment: Segment) -> dict[str, Any]:
    """The fields that a mark adds to, and the record's JSON before and after them. Earlier marks are dropped."""
    record = segment.to_dict()
    first, *others = record.pop("hypotheses")
    first.pop("errors", None)
    quality = {name: value for name, value in first.pop("quality", {}).items() if name != "kept"}
    meta = first.pop("meta", None)
    before = b'{"hypotheses":[' + msgspec.json.encode(first)[:-1] + b","
    after = b"}" + b"".join(b"," + msgspec.json.encode(other) for other in others) + b"]"
    after += b"," + msgspec.json.encode(record)[1:] if record else b"}"
    return {"record": [before.decode(), after.decode()], "quality": quality, "meta": meta}
