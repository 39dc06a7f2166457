"""The output of the verbs that give each segment a verdict or its findings: where it goes, and in which format."""

import os
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.json import encode

from cemt.cli.arguments import Arguments
from cemt.cli.overwriting import OTHER_INPUTS, paths_in, refuse_overwriting
from cemt.cli.parser import Parser
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Input, identity, is_folder, is_several, report_skipped
from cemt.formats.reading import format_of
from cemt.formats.writing import (
    FORMATS,
    MARKED,
    WRITTEN_BACK,
    destinations,
    is_file_name,
    output_format,
    refuse_replacing,
    table_bytes,
    write_bytes,
    write_records,
)


class Output(NamedTuple):
    files: list[Input]  # those whose results it holds
    path: StrPath | None
    format: str

    def is_in_place(self) -> bool:
        return self.format in WRITTEN_BACK and identity(self.path or "-") == identity(self.files[0].path)


def add_arguments(parser: Parser, gives_verdicts: bool = False) -> None:
    """A verb that `gives_verdicts` can set states, and returns XLIFF and PO marked unless told otherwise."""
    parser.set_defaults(writes_back=True, gives_verdicts=gives_verdicts, set_state=False)
    parser.add_output("a file, or a folder for each input under its own name (default: stdout)", "PATH")
    add = parser.add_argument
    add("--to", choices=FORMATS, help="default: by the output's extension")
    add("--overwrite", action="store_true", help="also replace outputs that someone has changed")
    if gives_verdicts:
        add("--set-state", action="store_true", help="XLIFF, PO: confirm what is accepted, and mark the rest to review")


def plan_outputs(args: Arguments) -> list[Output]:
    """Refuses before any work what cannot be written, or would destroy something."""
    files, first = args.files, args.inputs[0]
    if first != "-" and not Path(first).expanduser().exists():  # else it would pass for a file of records
        raise InputError(f"{first}: No such file or directory")
    formats = [format_of(file.path, args.format) for file in files]
    if _is_for_folder(args):
        places = destinations(files, formats, args.output, args.to)
        outputs = [Output([file], *place) for file, place in zip(files, places, strict=True)]
        for each, format in zip(outputs, formats, strict=True):
            output_format(None, each.format, format)
    else:
        if len(files) > 1 and (args.to or format_of(args.output or "")) in WRITTEN_BACK:
            raise InputError("each document is written back under its own name, so name a folder with -o")
        own = None if is_several(args.inputs) else formats[0]
        outputs = [Output(files, args.output, output_format(args.output, args.to, own, marks=args.gives_verdicts))]
    if args.set_state and not any(each.format in WRITTEN_BACK for each in outputs):
        raise InputError(
            f"--set-state is for XLIFF and PO that are written back, and the output is {outputs[0].format}"
        )
    replaced = [each.path for each in outputs if each.path and not each.is_in_place()]
    refuse_overwriting(replaced, [*args.input_paths, *paths_in(args, OTHER_INPUTS)])
    _refuse_replacing(args, outputs)
    return outputs


def write_results(
    args: Arguments,
    outputs: list[Output],
    answer: Callable[[Iterable[Segment]], Iterable[Any]],
    wanted: Callable[[Any], object] = lambda result: True,
) -> None:
    """Read the input, and write the Verdict or Checked that `answer` gives for each segment.

    Records and new tables have only the `wanted` results. Nothing is written until every file has been read, answered
    and found unchanged.
    """
    from cemt.decisions.verdict_files import Original, note_of, table_of

    report_skipped(args.inputs, args.files)
    if _is_one_stream(args, outputs):
        answers = answer(args.read_job(args.files))
        write_records((each.to_dict() for each in answers if wanted(each)), args.output, args.overwrite)
        return
    originals = [Original(each.files[0].path, each.format) if _is_copy(args, each) else None for each in outputs]
    parts = [list(args.read_job(each.files)) for each in outputs]
    results = iter(list(answer(segment for part in parts for segment in part)))
    contents = []
    for each, original, part in zip(outputs, originals, parts, strict=True):
        pairs = list(zip(islice(results, len(part)), part, strict=True))
        if original is not None:
            original.require_unchanged()
            notes = [note_of(result, segment) for result, segment in pairs]
            contents.append(original.marked(notes, args.set_state, args.leave_out, args.encoding))
        elif each.format == "jsonl":
            contents.append(b"".join(encode(result.to_dict()) + b"\n" for result, _ in pairs if wanted(result)))
        else:
            contents.append(table_bytes(table_of([note_of(*pair) for pair in pairs if wanted(pair[0])]), each.format))
    _refuse_replacing(args, outputs)
    for each, original, content in zip(outputs, originals, contents, strict=True):
        if original is None:
            write_bytes(content, each.path, args.overwrite)
        else:
            original.write(content, each.path, args.overwrite)


def _is_for_folder(args: Arguments) -> bool:
    """For several inputs, any name but that of a format's file is a folder."""
    if args.output in (None, "-") or args.inputs[0] == "-":
        return False
    if args.output.endswith(("/", os.sep)) or is_folder(args.output):
        return True
    return is_several(args.inputs) and not (Path(args.output).expanduser().exists() or is_file_name(args.output))


def _is_one_stream(args: Arguments, outputs: list[Output]) -> bool:
    """JSON Lines under the name that the user gave. They take constant memory."""
    return outputs[0].format == "jsonl" and outputs[0].path == args.output


def _is_copy(args: Arguments, output: Output) -> bool:
    """Whether it is its input with the results added. A workbook from stdin gives a new one."""
    path, *others = (file.path for file in output.files)
    is_own_format = not others and output.format in MARKED and output.format == format_of(path, args.format)
    return is_own_format and (output.format in WRITTEN_BACK or path != "-")


def _refuse_replacing(args: Arguments, outputs: list[Output]) -> None:
    if not args.overwrite:
        replaced = (each.path for each in outputs if not each.is_in_place())
        refuse_replacing(*replaced, marks_only=_is_one_stream(args, outputs))
