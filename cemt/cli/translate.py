import argparse
import sys
from collections.abc import Iterator

from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.formats.inputs import is_folder, is_several
from cemt.formats.reading import format_of, with_languages
from cemt.formats.writing import check_output, write_records

_SEARCH = ("nbest", "beam", "sample", "temperature", "seed", "max_length")


def add_arguments(parser: Parser) -> None:
    parser.epilog = "Without --force, INPUT is source text, one segment a line, or a file of records with sources."
    parser.add_argument("model", metavar="MODEL", help="a seq2seq model or a causal LM: a hub name or a folder")
    parser.add_output()
    add = parser.add_argument
    add("--force", action="store_true", help="score the translations in INPUT instead of making new ones")
    add("--top-logprobs", type=int, default=0, metavar="K", help="also give the K highest log-probabilities a step")

    add = parser.add_argument_group("the model").add_argument
    add("--prompt", metavar="TEMPLATE", help="such as 'translate English to German: {source}'")
    add("--source-language", metavar="CODE", help="for NLLB, M2M-100 and mBART, such as eng_Latn")
    add("--target-language", metavar="CODE", help="likewise, such as deu_Latn")
    add("--revision", metavar="COMMIT", help="of a hub model, so that later runs give the same numbers")
    add("--device", default="auto", metavar="NAME", help="cpu, cuda, cuda:1 (default: cuda if there is one)")
    add("--batch-size", type=int, default=16, metavar="N", help="hypotheses in one pass (default: 16)")

    add = parser.add_argument_group("the search", argument_default=argparse.SUPPRESS).add_argument
    add("--nbest", type=int, metavar="N", help="hypotheses for each source (default: 1)")
    add("--beam", type=int, metavar="N", help="width of the beam (default: --nbest, and at least 4)")
    add("--sample", action="store_true", help="draw the hypotheses at random instead")
    add("--temperature", type=float, metavar="T", help="of sampling (default: 1)")
    add("--seed", type=int, metavar="N", help="of sampling (default: 0)")
    add("--max-length", type=int, metavar="N", help="pieces in a translation (default: 256)")
    parser.add_input()


def run(args: Arguments) -> None:
    from rich.console import Console
    from rich.progress import track

    from cemt.translate import Search, force, load, translate
    from cemt.translate.decoding import check_fit

    settings = {name: getattr(args, name) for name in _SEARCH if name in args}
    if args.force and settings:
        raise InputError(f"--force does not search, so it takes no --{next(iter(settings)).replace('_', '-')}")
    check_output(args.output)
    search = Search(**settings)
    segments = list(args.read() if args.force else _sources(args))  # bad input shows before hours of decoding
    languages = {"source_language": args.source_language, "target_language": args.target_language}
    system = load(args.model, prompt=args.prompt, device=args.device, revision=args.revision, **languages)
    check_fit(system, segments, args.force)
    options = {"top_logprobs": args.top_logprobs, "batch_size": args.batch_size}
    records = force(system, segments, **options) if args.force else translate(system, segments, search, **options)
    shown = track(records, "segments", len(segments), console=Console(stderr=True), disable=not sys.stderr.isatty())
    write_records(shown, args.output)


def _sources(args: Arguments) -> Iterator[Segment]:
    from cemt.translate import read_sources

    if args.source or args.tags or args.quality or args.systems:
        raise InputError("--source, --tags, --quality and --systems go with given translations: add --force")
    if not any(_is_text(path, args.format) for path in args.inputs):
        return args.read()
    if is_several(args.inputs):
        raise InputError("plain source text is translated one file at a time")
    sources = read_sources(args.inputs[0], args.references, args.encoding)
    return with_languages(sources, args.options.languages) if args.languages else sources


def _is_text(path: str, format: str | None) -> bool:
    return format_of(path, format, default="jsonl" if is_folder(path) else "text") == "text"
