"""Extra text for Model 1 and the language model: parallel, or in the target language alone."""

import logging
from collections.abc import Container, Iterator
from pathlib import Path

from cemt.corpus.records import Hypothesis, Segment, source_key
from cemt.data.config import DataConfig
from cemt.data.own_files import existing
from cemt.errors import InputError
from cemt.formats.inputs import Options
from cemt.formats.reading import format_of, read_with

logger = logging.getLogger(__name__)


def files(config: DataConfig) -> list[Path]:
    return [Path(file) for path, _, options in _inputs(config) for file in (path, *options.side_files)]


def read(config: DataConfig, sources: Container[int]) -> Iterator[Segment]:
    """Segments whose one reference is the target text, but for those with a blank side or with one of these sources."""
    kept = dropped = 0
    for path, format, options in _inputs(config):
        for given in read_with(path, format, options):
            # Records hold machine output, so only their references count. Elsewhere a lone target is the text.
            for target in given.references or ([] if format == "jsonl" else [given.hypotheses[0].text]):
                if not target.strip() or (given.source is not None and not given.source.strip()):
                    continue
                if given.source is not None and source_key(given) in sources:
                    dropped += 1
                    continue
                segment = Segment(id=str(kept), source=given.source, references=[target], hypotheses=[Hypothesis("")])
                segment.origin = given.origin
                kept += 1
                yield segment
    if config.extra:
        logger.info(f"extra text: {kept:,} segments kept; {dropped:,} dropped that repeat a source of the data")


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
