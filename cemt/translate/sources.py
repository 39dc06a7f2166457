"""Source text as segments that have yet to be translated."""

from collections.abc import Iterator, Sequence

from cemt.corpus.records import Hypothesis, Segment, validate
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.lines import ENCODING, name_of, read_lines
from cemt.formats.parallel import in_step


def read_sources(path: StrPath, references: Sequence[StrPath] = (), encoding: str = ENCODING) -> Iterator[Segment]:
    """One segment for each line, blank or not, with an empty hypothesis."""
    if isinstance(references, str):
        raise InputError(f"references must be a list of files, such as [{references!r}]")
    if [path, *references].count("-") > 1:
        raise InputError("only one of the files can be stdin")
    files = [(name_of(file), read_lines(file, encoding)) for file in (path, *references)]
    for position, (source, *texts) in enumerate(in_step(files)):
        segment = Segment(id=str(position), source=source, references=texts, hypotheses=[Hypothesis("")])
        segment.origin = f"{name_of(path)}, line {position + 1}"
        yield validate(segment)
