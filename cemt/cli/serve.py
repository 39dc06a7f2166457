import logging

from cemt.cli.arguments import Arguments
from cemt.cli.parser import Parser
from cemt.errors import InputError, require

logger = logging.getLogger(__name__)


def add_arguments(parser: Parser) -> None:
    parser.epilog = "If CEMT_TOKEN is set, requests must have the header 'Authorization: Bearer' with its value."
    parser.add_model()
    parser.add_checks()
    parser.add_judge()
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1, this machine alone)")
    add("--port", type=int, default=8000, metavar="N", help="default: 8000; 0 takes any free port")
    add("--max-body", type=int, default=4, metavar="MIB", help="refuse longer requests (default: 4 MiB)")
    parser.add_confidence()


def run(args: Arguments) -> None:
    for module in ("fastapi", "fastapi_offline", "uvicorn"):
        require(module, "serve")
    from cemt.service import server
    from cemt.service.answers import Answers

    if args.max_body < 1:
        raise InputError(f"--max-body must be at least 1, not {args.max_body}")
    token = server.token_from_environment()
    with server.listen(args.host, args.port) as listener:
        checker, judge = args.checker(), args.judge()
        answers = Answers(args.load_model(), checker, args.confidence, judge)
        if answers.has_cut:
            job = answers.job()
            logger.info("; ".join([str(job.acceptance), *job.warnings]))
        elif answers.can_triage:
            logger.warning("the model has no cut, so give --confidence, or a `confidence` in each request to /triage")
        if checker.job_checks:
            logger.info(f"these checks of a whole job see one request at a time: {', '.join(checker.job_checks)}")
        answers.warm_up()
        server.serve(server.create_app(answers, args.max_body * 2**20, token), listener, token is not None)
