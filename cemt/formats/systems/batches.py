"""Pairing a batch's replies, which come back in any order, with the lines of the source and the other side files."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, pairwise, takewhile
from typing import Any

from cemt.corpus.records import Segment, fault
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Options, natural_order
from cemt.formats.jsonl import decode_json
from cemt.formats.lines import name_of, read_lines
from cemt.formats.parallel import with_texts
from cemt.formats.systems import chat

logger = logging.getLogger(__name__)

_ADVICE = "give --source the batch's requests, or lines of custom_id, tab and source"


def read(path: StrPath, options: Options) -> Iterator[Segment]:
    """Chat completions with their side files. A batch is held in memory, and put in the order of the source."""
    name, replies = name_of(path), chat.replies(path, options.encoding)
    first = list(islice(replies, 1))
    if not (first and first[0][0] is not None and options.side_files):
        yield from with_texts((segment for _, segment in chain(first, replies)), name, options)
        return
    batch: dict[str, Segment] = {}
    for request, segment in chain(first, replies):
        if request is None or request in batch:
            raise fault(segment, f"a second reply to {request}" if request else "no custom_id, unlike the lines before")
        batch[request] = segment
    lines = [] if options.source is None else list(read_lines(options.source, options.encoding))
    if options.source is not None and (keyed := _keyed(lines, batch, name_of(options.source))):
        order, lines = list(keyed), list(keyed.values())
    else:
        order = _order(batch, name)
    yield from with_texts((batch[request] for request in order), name, options, sources=lines)


def _keyed(lines: list[str], batch: dict[str, Segment], name: str) -> dict[str, str] | None:
    """The sources by `custom_id`, if the file names them so."""
    filled = [(f"{name}, line {number}", line) for number, line in enumerate(lines, 1) if line.strip()]
    if filled and filled[0][1].lstrip().startswith("{") and '"custom_id"' in filled[0][1]:
        entries = [(origin, *_request(decode_json(line, origin), origin)) for origin, line in filled]
    elif any("\t" in line and line.partition("\t")[0] in batch for line in lines):
        rows = [(origin, *line.partition("\t")) for origin, line in filled]
        entries = [(origin, request, source) for origin, request, _, source in rows if request != "custom_id"]
    else:
        return None
    sources: dict[str, str] = {}
    for origin, request, source in entries:
        if request in sources or request not in batch:
            raise InputError(f"{origin}: {request} {'comes twice' if request in sources else 'has no reply'}")
        sources[request] = source
    for request, segment in batch.items():
        if request not in sources:
            raise fault(segment, f"{request} is not in {name}")
    return sources


def _request(request: Any, origin: str) -> tuple[str, str]:
    """A request's id, and its `source` or else its last message from the user."""
    try:
        if isinstance(request.get("source"), str):
            return str(request["custom_id"]), request["source"]
        from_user = [message for message in request["body"]["messages"] if message["role"] == "user"]
        return str(request["custom_id"]), chat.text_of(from_user[-1]["content"])
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{origin}: expected a custom_id, with a source or with body.messages") from None


def _order(batch: dict[str, Segment], name: str) -> list[str]:
    """The ids in the order of a plain source file, as far as their numbers show it."""
    series = _series(list(batch))
    for numbered in series:
        numbers = [number for number, _ in numbered]
        if sorted(numbers) != list(range(min(numbers), min(numbers) + len(numbers))):
            continue  # keys, rather than a count
        if len(series) == 1:
            if numbers != sorted(numbers):
                logger.info("%s: the replies are put in the order of the numbers in their custom_id", name)
            return [request for _, request in sorted(numbered)]
        for (previous, _), (number, request) in pairwise(numbered):
            if number < previous:
                raise fault(batch[request], f"{request} is out of order; {_ADVICE}")
    if len(series) == len(batch) or list(batch) != sorted(batch, key=natural_order):
        logger.warning(f"{name}: replies are paired with lines in order, but may be shuffled; to be sure, {_ADVICE}")
    return list(batch)


def _series(requests: list[str]) -> list[list[tuple[int, str]]]:
    """Ids that differ only in their last number, each with that number. An ending that all share is set aside."""
    split = [natural_order(request) for request in requests]
    from_the_end = zip(*map(reversed, split), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, from_the_end)))
    series = defaultdict(list)
    for request, parts in zip(requests, split, strict=True):
        kept = parts[: len(parts) - shared]
        last = max((n for n, part in enumerate(kept) if isinstance(part, int)), default=len(kept))
        series[*kept[:last], None, *kept[last + 1 :]].append((kept[last] if last < len(kept) else 0, request))
    return list(series.values())
