import cemt
from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.formats.writing import PAGE, check_output


def add_arguments(parser: Parser) -> None:
    parser.add_model()
    parser.add_input()
    parser.add_checks()
    parser.add_judge()
    parser.add_output("the page, such as review.html", required=True)
    parser.add_argument("--title", help="the page's heading (default: the name of INPUT)")
    parser.add_confidence()


def run(args: Arguments) -> None:
    check_output(args.output, PAGE)
    checker, judge, title = args.job_checker(), args.judge(), args.title or args.input_name
    estimator, segments = args.load_model(), args.read()
    cemt.write_report(
        estimator, segments, args.output, title=title, confidence=args.confidence, checker=checker, judge=judge
    )
