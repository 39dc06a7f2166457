"""The output of the verbs that give each segment a verdict or its findings: where it goes, and in which format."""

import os
from collections.abc import Callable
from functools import partial
from itertools import islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

from cemt.cli.arguments import OTHER_INPUTS, Arguments
from cemt.cli.parser import Parser
from cemt.cli.streaming import Answer
from cemt.decisions.verdict_files import Original, note_of, table_of
from cemt.errors import InputError
from cemt.files import StrPath, identity
from cemt.formats import writing
from cemt.formats.documents.spreadsheet import table_bytes
from cemt.formats.inputs import Input, is_folder, is_several, report_skipped
from cemt.formats.overwriting import refuse_inputs, refuse_replacing
from cemt.formats.reading import format_of
from cemt.formats.writing import WRITTEN_BACK


class _Output(NamedTuple):
    files: list[Input]  # those whose results it holds
    path: StrPath | None
    format: str


def add_arguments(parser: Parser, gives_verdicts: bool = False) -> None:
    """A verb that `gives_verdicts` can set states, and returns XLIFF and PO marked unless told otherwise."""
    parser.set_defaults(writes_back=True, gives_verdicts=gives_verdicts, set_state=False)
    parser.add_output("a file, or a folder for each input under its own name (default: stdout)", "PATH")
    add = parser.add_argument
    add("--to", choices=writing.FORMATS, help="default: by the output's extension")
    add("--overwrite", action="store_true", help="also replace outputs that someone has changed")
    if gives_verdicts:
        add("--set-state", action="store_true", help="XLIFF, PO: confirm what is accepted, and mark the rest to review")


class Writer:
    """Making one refuses, before any work, what cannot be written or would destroy something."""

    def __init__(self, args: Arguments) -> None:
        self._args, self._outputs = args, _plan(args)
        first = self._outputs[0]
        if args.set_state and not any(each.format in WRITTEN_BACK for each in self._outputs):
            raise InputError(f"--set-state is for XLIFF and PO that are written back, and the output is {first.format}")
        self.is_one_stream = first.format == "jsonl" and first.path == args.output  # it takes constant memory
        self._replaced = [  # all but the documents that are marked in place
            path
            for files, path, format in self._outputs
            if path and not (format in WRITTEN_BACK and identity(path) == identity(files[0].path))
        ]
        refuse_inputs(self._replaced, [*args.input_paths, *args.paths(OTHER_INPUTS)])
        self._refuse_replacing()

    def write(self, answer: Answer, wanted: Callable[[Any], object] = lambda result: True) -> None:
        """Read the input, and write the Verdict or Checked that `answer` gives for each segment.

        Records and new tables have only the `wanted` results. Nothing is written until every file has been read,
        answered and found unchanged.
        """
        args = self._args
        report_skipped(args.inputs, args.files)
        if self.is_one_stream:
            answers = filter(wanted, answer(args.read_job(args.files)))
            return writing.write_records((result.to_dict() for result in answers), args.output, args.overwrite)
        originals = [self._original(each) for each in self._outputs]
        parts = [list(args.read_job(each.files)) for each in self._outputs]
        results = iter(list(answer(segment for part in parts for segment in part)))
        writes = []
        for (_, path, format), original, part in zip(self._outputs, originals, parts, strict=True):
            pairs = [pair for pair in zip(islice(results, len(part)), part, strict=True) if original or wanted(pair[0])]
            if original:
                original.require_unchanged()
                content = original.marked(list(starmap(note_of, pairs)), args.set_state, args.leave_out, args.encoding)
            elif format == "jsonl":
                content = b"".join(writing.json_lines(result.to_dict() for result, _ in pairs))
            else:
                content = table_bytes(table_of(list(starmap(note_of, pairs))), format)
            writes.append(partial(original.write if original else writing.write_bytes, content, path, args.overwrite))
        self._refuse_replacing()
        for write in writes:
            write()

    def _original(self, output: _Output) -> Original | None:
        """The input, if the output is a copy of it with the results added. A workbook from stdin gives a new one."""
        path, *others = (file.path for file in output.files)
        is_copy = not others and output.format in writing.MARKED and output.format == format_of(path, self._args.format)
        return Original(path, output.format) if is_copy and (output.format in WRITTEN_BACK or path != "-") else None

    def _refuse_replacing(self) -> None:
        if not self._args.overwrite:
            refuse_replacing(*self._replaced, marks_only=self.is_one_stream)


def _plan(args: Arguments) -> list[_Output]:
    files, first = args.files, args.inputs[0]
    if args.names_dataset:
        return [_Output(files, args.output, writing.output_format(args.output, args.to, None))]
    if first != "-" and not Path(first).expanduser().exists():  # else it would pass for a file of records
        raise InputError(f"{first}: No such file or directory")
    formats = [format_of(file.path, args.format) for file in files]
    if first != "-" and _names_folder(args.output, is_several(args.inputs)):
        places = writing.destinations(files, formats, args.output, args.to)
        return [
            _Output([file], path, writing.output_format(None, chosen, own))
            for file, own, (path, chosen) in zip(files, formats, places, strict=True)
        ]
    if len(files) > 1 and (args.to or format_of(args.output or "")) in WRITTEN_BACK:
        raise InputError("each document is written back under its own name, so name a folder with -o")
    own = None if is_several(args.inputs) else formats[0]
    return [_Output(files, args.output, writing.output_format(args.output, args.to, own, marks=args.gives_verdicts))]


def _names_folder(output: str | None, has_several_inputs: bool) -> bool:
    """For several inputs, any new name but that of a format's file is a folder."""
    if output is None or output == "-":
        return False
    is_new_name = not (Path(output).expanduser().exists() or writing.is_file_name(output))
    return output.endswith(("/", os.sep)) or is_folder(output) or (has_several_inputs and is_new_name)
