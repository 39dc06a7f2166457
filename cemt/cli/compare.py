import json
from pathlib import Path

import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import COMMAS, SEVERAL, Parser
from cemt.errors import InputError
from cemt.files import output


def add_arguments(parser: Parser) -> None:
    parser.add_input()
    add = parser.add_argument
    add("--gold", metavar="NAME", help="the human score, such as mqm; without it, MT systems are only ranked")
    add("--model", **SEVERAL, metavar="MODEL", help="multilingual, or model folders")
    add("--only", **COMMAS, metavar="A,B", help="the outside scores and baselines (default: all)")
    add("--lower", **COMMAS, metavar="A,B", help="the scores for which lower is better")
    add("--metric", default="spearman", metavar="NAME", help="to rank and test the scorers by (default: spearman)")
    add("--precision", type=float, default=0.9, metavar="P", help="of what skips review (default: 0.9)")
    add("--review", type=float, default=0.2, metavar="SHARE", help="that is reviewed to find errors (default: 0.2)")
    add("--resamples", type=int, default=1000, metavar="N", help="for intervals and tests (default: 1000)")
    add("--plot", dest="output", metavar="FILE", help="draw what skips review and what it finds: .png, .svg or .pdf")
    add("--style", choices=("text", "markdown", "latex"), default="text", help="of the tables (default: text)")
    add("--json", action="store_true", help="print every figure, as JSON")
    add("--trust-code", action="store_true", help="import the outside classes that a model names")
    add("--device", default="auto", help="for a pretrained encoder: auto, cpu, cuda")


def run(args: Arguments) -> None:
    picture = Path(args.output or "").suffix[1:].lower()
    if args.output and picture not in ("png", "svg", "pdf"):
        raise InputError(f"{args.output}: the plot's name must end in .png, .svg or .pdf")
    comparison = cemt.compare(
        args.read(labelled=True),
        args.gold,
        models={name: cemt.load(name, trust_code=args.trust_code, device=args.device) for name in args.model},
        only=args.only,
        lower=args.lower,
        metric=args.metric,
        precision=args.precision,
        review=args.review,
        resamples=args.resamples,
    )
    print(json.dumps(comparison.to_dict(), indent=1) if args.json else comparison.render(args.style).rstrip())
    if args.output:
        with output(args.output) as file:
            comparison.figure().savefig(file, format=picture, dpi=150)
