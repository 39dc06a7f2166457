"""``cemt align``"""

import argparse
import logging
from collections import Counter
from collections.abc import Iterable, Iterator

import cemt
from cemt.cli.reading import add_input_arguments, read_input
from cemt.corpus.tokens import TOKENIZERS
from cemt.formats.writing import write_records, write_text
from cemt.labels.alignment import Alignment

logger = logging.getLogger(__name__)

_COUNTS = ("substitutions", "deletions", "insertions")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--tokenizer", choices=TOKENIZERS, default="unicode", help="none splits on spaces (default: unicode)")
    add("--cased", action="store_true", help="count a difference in case as an error")
    add("--json", action="store_true", help="print JSON Lines")
    add("-o", "--output", metavar="FILE", help="default: stdout")


def run(args: argparse.Namespace) -> None:
    alignments = _tallied(
        cemt.align(read_input(args, labelled=True), tokenizer=args.tokenizer, lowercase=not args.cased)
    )
    if args.json:
        write_records(alignments, args.output)
    else:
        write_text((f"segment {alignment.id}\n{alignment}\n\n" for alignment in alignments), args.output)


def _tallied(alignments: Iterable[Alignment]) -> Iterator[Alignment]:
    totals: Counter[str] = Counter()
    for alignment in alignments:
        totals.update({name: getattr(alignment, name) for name in (*_COUNTS, "edits", "reference_length")})
        yield alignment
    counts, words = ", ".join(f"{totals[name]:,} {name}" for name in _COUNTS), totals["reference_length"]
    logger.info(f"{counts} in {words:,} reference words" + (f": WER {totals['edits'] / words:.1%}" if words else ""))
