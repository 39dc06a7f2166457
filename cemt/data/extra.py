"""Extra text for Model 1 and the language model: parallel, or in the target language alone."""

from collections.abc import Iterator
from pathlib import Path

from cemt.corpus.records import Hypothesis, Segment
from cemt.data.config import DataConfig
from cemt.data.own_files import existing
from cemt.errors import InputError
from cemt.formats.options import Options
from cemt.formats.reading import format_of, read_with


def files(config: DataConfig) -> list[Path]:
    return [Path(file) for path, _, options in _inputs(config) for file in (path, *options.side_files)]


def read(config: DataConfig) -> Iterator[Segment]:
    """Segments whose one reference is the target text. Those with a blank side teach nothing, and are left out."""
    count = 0
    for path, format, options in _inputs(config):
        for given in read_with(path, format, options):
            # Records hold machine output, so only their references count. Elsewhere a lone target is the text.
            for target in given.references or ([] if format == "jsonl" else [given.hypotheses[0].text]):
                if target.strip() and (given.source is None or given.source.strip()):
                    segment = Segment(
                        id=str(count), source=given.source, references=[target], hypotheses=[Hypothesis("")]
                    )
                    segment.origin = given.origin
                    count += 1
                    yield segment


def _inputs(config: DataConfig) -> list[tuple[Path, str, Options]]:
    paths = [existing(path, "data.extra") for path in config.extra]
    formats = [format_of(path, default="text") for path in paths]
    if len(config.extra_sources) not in (0, formats.count("text")):
        raise InputError(
            f"data.extra has {formats.count('text')} plain text files, but data.extra_sources has "
            f"{len(config.extra_sources)}; give one source file for each, or none"
        )
    sources = (existing(path, "data.extra_sources") for path in config.extra_sources)
    inputs = []
    for path, format in zip(paths, formats, strict=True):
        options = Options(
            encoding=config.encoding,
            source=next(sources, None) if format == "text" else None,
            columns=config.extra_columns if format in ("csv", "tsv", "xlsx") else (),
            languages=config.languages if format == "tmx" else (),
            labelled=False,
        )
        inputs.append((path, format, options))
    return inputs
