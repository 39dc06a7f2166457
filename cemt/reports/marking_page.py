"""The page in which a reviewer marks a sample. It knows nothing of the model's verdicts."""

from collections.abc import Iterable
from typing import Any

import msgspec
import xxhash

from cemt.corpus import tokens
from cemt.corpus.records import Segment
from cemt.files import StrPath
from cemt.reports.page_text import Passage, segment_row
from cemt.reports.pages import write_page


def write_marking_page(segments: Iterable[Segment], path: StrPath, *, title: str = "Translations") -> None:
    """The page that asks whether each segment's first hypothesis can be kept. It shows nothing of the model.

    It saves all the records again. A marked one has `quality.kept` and perhaps `errors` and `meta.reviewer`.
    """
    rows = [segment_row(segment, ranges=_selectable_words) | _markable_record(segment) for segment in segments]
    digest = xxhash.xxh3_128_hexdigest(msgspec.json.encode([row["record"] for row in rows]))
    write_page("marking.html", path, title, {"digest": digest, "rows": rows})


def _selectable_words(passage: Passage) -> dict[str, Any]:
    """Each word's range in the text as it is shown, and then in the record's."""
    words = tokens.split_unicode(passage.plain)
    ranges = [
        (start, start + len(word)) for start, word in zip(tokens.starts(passage.plain, words), words, strict=True)
    ]
    return {"words": [[*passage.place(start, end), start, end] for start, end in ranges]}


def _markable_record(segment: Segment) -> dict[str, Any]:
    """The fields that a mark adds to, and the record's JSON before and after them. Earlier marks are dropped."""
    record = segment.to_dict()
    first, *others = record.pop("hypotheses")
    quality = {name: value for name, value in first.pop("quality", {}).items() if name != "kept"}
    meta = first.pop("meta", None)
    first = {name: value for name, value in first.items() if name not in ("errors", "errors_by")}
    before = b'{"hypotheses":[' + msgspec.json.encode(first)[:-1] + b","
    after = b"}" + b"".join(b"," + msgspec.json.encode(other) for other in others) + b"]"
    after += b"," + msgspec.json.encode(record)[1:] if record else b"}"
    parts = [before.decode(), after.decode()]
    return {"record": parts, "quality": quality, "meta": meta, "references": [], "note": segment.note}
