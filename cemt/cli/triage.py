"""``cemt triage``"""

import argparse
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cemt.cli.checking import add_check_arguments, job_checker_from
from cemt.cli.judging import add_judge_arguments, judge_from
from cemt.cli.model import add_model_arguments, load_model
from cemt.cli.reading import add_input_arguments, files_from, input_paths, options_from
from cemt.cli.streaming import is_streamed, stream
from cemt.corpus.records import Segment
from cemt.decisions.verdict_destinations import FORMATS, TABLES, WRITTEN_BACK, destinations, output_format
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Input, identity, is_folder, is_several, report_skipped
from cemt.formats.lines import extension
from cemt.formats.reading import format_of, is_known, read_files


class _Output(NamedTuple):
    files: list[Input]  # those whose verdicts it holds
    path: StrPath | None
    format: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_input_arguments(parser)
    add = parser.add_argument
    add(
        "-o", "--output", metavar="PATH", help="a file, or a folder for each input under its own name (default: stdout)"
    )
    add("--to", choices=FORMATS, help="default: by the output's extension; else XLIFF and PO stay so, and others jsonl")
    add("--confidence", type=float, metavar="P", help="accept from P, in place of the stored cut; guarantees nothing")
    add(
        "--set-state",
        action="store_true",
        help="XLIFF, PO: confirm what is accepted, so that the tool's filters find the rest; lowers no confirmed state",
    )
    add("--dry-run", action="store_true", help="write and send nothing, and say what asking the judge would take")
    add_check_arguments(parser)
    add_judge_arguments(parser)


def holds_input(args: argparse.Namespace) -> bool:
    """`_outputs` has refused to replace a file with anything but its own marked copy."""
    return bool(_outputs(args))


def run(args: argparse.Namespace) -> None:
    from cemt.decisions.verdict_files import write_verdicts
    from cemt.decisions.verdicts import Triage

    outputs, judge, checker = _outputs(args), judge_from(args, args.dry_run), job_checker_from(args)
    job = Triage(load_model(args), confidence=args.confidence, checker=checker, judge=judge)
    if judge and args.dry_run:
        deque(job(_segments(args, files_from(args))), maxlen=0)
        print(judge.usage.forecast())
        return
    report_skipped(args.inputs, [file for each in outputs for file in each.files])
    if len(outputs) == 1 and outputs[0].format == "jsonl":  # in constant memory
        segments = _segments(args, outputs[0].files)
        if is_streamed(args.input, args.output):
            stream(job, segments)
        else:
            write_verdicts(job(segments), outputs[0].path, "jsonl")
    else:
        parts = [list(_segments(args, each.files)) for each in outputs]  # bad input shows before anything is written
        verdicts = iter(list(job(segment for part in parts for segment in part)))
        for (files, path, format), part in zip(outputs, parts, strict=True):
            is_copy = len(files) == 1 and format == format_of(files[0].path, args.format)
            write_verdicts(
                [next(verdicts) for _ in part],
                path,
                format,
                document=files[0].path if is_copy and (format in WRITTEN_BACK or files[0].path != "-") else None,
                segments=part if format in TABLES else None,
                set_state=args.set_state and format in WRITTEN_BACK,
                leave_out=args.leave_out,
                encoding=args.encoding,
            )
    job.sum_up()


def _segments(args: argparse.Namespace, files: list[Input]) -> Iterator[Segment]:
    options = options_from(args, labelled=False)
    if all(format_of(file.path, args.format) in WRITTEN_BACK for file in files):
        options = replace(options, references=())  # pairing would leave segments without a verdict
    return read_files(files, is_several(args.inputs), args.format, options)


def _outputs(args: argparse.Namespace) -> list[_Output]:
    files = files_from(args)
    if args.input != "-" and not Path(args.input).expanduser().exists():  # else it would pass for a file of records
        raise InputError(f"{args.input}: No such file or directory")
    formats = [format_of(file.path, args.format) for file in files]
    if _is_for_folder(args):
        places = destinations(files, formats, args.output, args.to)
        outputs = [_Output([file], *place) for file, place in zip(files, places, strict=True)]
        for each, format in zip(outputs, formats, strict=True):
            output_format(each.path, each.format, format)
    else:
        if len(files) > 1 and (args.to or format_of(args.output or "")) in WRITTEN_BACK:
            raise InputError("each document is written back under its own name, so name a folder with -o")
        own = None if is_several(args.inputs) else formats[0]
        outputs = [_Output(files, args.output, output_format(args.output, args.to, own))]
    if args.set_state and not any(each.format in WRITTEN_BACK for each in outputs):
        raise InputError(
            f"--set-state is for XLIFF and PO that are written back, and the output is {outputs[0].format}"
        )
    _refuse_losses(outputs, [*input_paths(args), *filter(None, [args.glossary])])
    return outputs


def _is_for_folder(args: argparse.Namespace) -> bool:
    """For several inputs, any name but that of a format's file is a folder."""
    if args.output in (None, "-") or args.input == "-":
        return False
    if args.output.endswith(("/", os.sep)) or is_folder(args.output):
        return True
    is_file = Path(args.output).expanduser().exists() or is_known(args.output) or extension(args.output) == "json"
    return is_several(args.inputs) and not is_file


def _refuse_losses(outputs: list[_Output], inputs: list[StrPath]) -> None:
    read = {identity(path) for path in inputs} - {None}
    for files, path, format in outputs:
        replaced = None if path is None else identity(path)
        if replaced in read and not (format in WRITTEN_BACK and replaced == identity(files[0].path)):
            raise InputError(f"{path} is also an input, and writing would destroy it; name another output")
