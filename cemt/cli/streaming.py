"""Answering stdin as it arrives, so that a command can stay open in a pipeline."""

import sys
from collections.abc import Callable, Iterable, Iterator
from queue import Queue
from threading import Thread
from typing import Any

from msgspec.json import encode

from cemt.corpus.records import Segment
from cemt.errors import InputError

Answer = Callable[[Iterable[Segment]], Iterable[Any]]  # gives one record for each segment

_READ_AHEAD = 256  # segments: enough to score at full speed when they come faster than they are answered


def stream(answer: Answer, segments: Iterable[Segment]) -> None:
    """Print the answer to each segment as a line of JSON, without waiting for the next segment.

    Bad input ends the stream, after the answers to all that came before it.
    """
    for arrived in _arrivals(segments):
        for segment in arrived:  # what a judge is shown must not depend on which segments came together
            segment.context = segment.context or ("", "")
        _print_answers(answer, arrived)


def _print_answers(answer: Answer, segments: list[Segment]) -> None:
    printed = 0
    try:
        for record in answer(segments):
            sys.stdout.buffer.write(encode(record) + b"\n")
            printed += 1
    except InputError:
        if len(segments) == 1:
            raise
        for segment in segments[printed:]:  # so that the output does not depend on which segments came together
            _print_answers(answer, [segment])
    finally:
        sys.stdout.buffer.flush()


def _arrivals(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Each time, all that have been read since the last time."""
    queue: Queue[Segment | Exception | None] = Queue(_READ_AHEAD)  # it ends with None, or with the reader's error

    def read() -> None:
        try:
            for segment in segments:
                queue.put(segment)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        items = [queue.get() for _ in range(max(1, queue.qsize()))]
        if arrived := [item for item in items if isinstance(item, Segment)]:
            yield arrived
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
