import logging
from collections import Counter
from collections.abc import Iterator

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.corpus.tokens import TOKENIZERS
from cemt.formats.writing import write_records, write_text
from cemt.labels.alignment import Alignment

logger = logging.getLogger(__name__)

_COUNTS = ("substitutions", "deletions", "insertions")


def add_arguments(parser: Parser) -> None:
    parser.add_input()
    add = parser.add_argument
    add("--tokenizer", choices=TOKENIZERS, default="unicode", help="none splits on spaces (default: unicode)")
    add("--cased", action="store_true", help="count a difference in case as an error")
    add("--json", action="store_true", help="print JSON Lines")
    parser.add_output("default: stdout")


def run(args: Arguments) -> None:
    totals: Counter[str] = Counter()

    def counted() -> Iterator[Alignment]:
        for alignment in cemt.align(args.read(labelled=True), tokenizer=args.tokenizer, lowercase=not args.cased):
            totals.update({name: getattr(alignment, name) for name in (*_COUNTS, "edits", "reference_length")})
            yield alignment

    if args.json:
        write_records(counted(), args.output)
    else:
        write_text((f"segment {alignment.id}\n{alignment}\n\n" for alignment in counted()), args.output)
    counts, words = ", ".join(f"{totals[name]:,} {name}" for name in _COUNTS), totals["reference_length"]
    logger.info(f"{counts} in {words:,} reference words" + (f": WER {totals['edits'] / words:.1%}" if words else ""))
