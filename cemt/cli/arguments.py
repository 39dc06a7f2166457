"""What the shared arguments of a verb stand for: a model, segments, checks and a judge."""

import argparse
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cemt
from cemt.cli.parser import commas
from cemt.corpus.records import Segment
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Input, Options, is_folder, is_several, listed, named_files
from cemt.formats.lines import ENCODING, read_lines
from cemt.formats.overwriting import refuse_inputs
from cemt.formats.reading import format_of, input_files, read_files, read_with
from cemt.formats.writing import WRITTEN_BACK

if TYPE_CHECKING:
    from cemt.checks import Checker, Glossary
    from cemt.estimator.estimator import Estimator
    from cemt.judge.judge import Judge

logger = logging.getLogger(__name__)

# The arguments of any verb that name files, besides those that `Arguments.input_paths` has
OUTPUTS = ("output", "roc", "batch_out")
OTHER_INPUTS = ("model", "runs", "glossary", "ignore", "errors", "judge_prompt", "judge_style_guide", "batch_in")


class Arguments(argparse.Namespace):
    """A parsed command line. Each method serves the verbs that have the matching group of `Parser`."""

    encoding = ENCODING  # `cemt serve` reads a glossary and a prompt, and has no --encoding

    def load_model(self) -> "Estimator":
        return cemt.load(self.model, trust_code=self.trust_code, device=self.device, dataset=self.dataset)

    @property
    def input_name(self) -> str:
        """As the heading of a page."""
        first, *others = self.inputs
        name = "Translations" if first == "-" else os.path.basename(os.path.abspath(first))
        return f"{name} and {len(others)} more" if others else name

    @property
    def is_streamed(self) -> bool:
        """From stdin to stdout. A file that is named as the output appears whole or not at all."""
        return self.inputs[0] == "-" and self.output in (None, "-")

    @property
    def names_dataset(self) -> bool:
        return any(word.startswith("data=") and not Path(word).exists() for word in self.inputs)

    @cached_property
    def options(self) -> Options:
        given: dict[str, Any] = {field.name: getattr(self, field.name, None) for field in fields(Options)}
        given.update(quality=named_files(self.quality), scores=named_files(self.scores))
        return Options(**given)

    @cached_property
    def files(self) -> list[Input]:
        """The input files. In a folder, the glossary, the findings to ignore and the output's folder are left out."""
        if self.names_dataset:
            return [Input(self.inputs[0], self.inputs[0])]  # it counts as one file of records
        files = input_files(self.inputs, self.format)
        folders = [Path(path).expanduser().resolve() for path in self.inputs if is_folder(path)]
        output, *tables = (getattr(self, name, None) for name in ("output", "glossary", "ignore"))
        named = [*tables, output] if output and is_folder(output) else tables
        apart = [Path(path).expanduser().resolve() for path in named if path]
        apart = [path for path in apart if any(folder in path.parents for folder in folders)]
        return [file for file in files if not any(map(Path(file.path).resolve().is_relative_to, apart))] or files

    @property
    def input_paths(self) -> list[StrPath]:
        """Every file that `read` reads."""
        files = [] if self.names_dataset else self.files
        return [*(file.path for file in files), *self.options.systems, *self.options.side_files]

    def paths(self, names: Iterable[str]) -> list[StrPath]:
        """The values of those of the arguments that the verb has."""
        return [path for name in names for path in listed(getattr(self, name, None) or [])]

    def check_outputs(self) -> None:
        """Refuse one that is also an input. A verb that `writes_back` may mark INPUT in place, and guards it itself."""
        inputs = self.paths(OTHER_INPUTS)
        if "inputs" in self and "writes_back" not in self:
            inputs += [*self.inputs, *self.input_paths]
        refuse_inputs(self.paths(OUTPUTS), inputs)

    def read(self, labelled: bool = False) -> Iterator[Segment]:
        """For a verb that needs `labelled` data, XLIFF that comes with no file of labels is read as post-edits."""
        if self.names_dataset:
            return self._read_dataset()
        if self.split:
            raise InputError("--split is for a named data set, such as data=wmt23")
        return read_with(self.inputs, self.format, replace(self.options, labelled=labelled), self.files)

    def _read_dataset(self) -> Iterator[Segment]:
        """The inputs are settings, as `cemt train` takes them."""
        settings = {key: value for key, _, value in (word.partition("=") for word in self.inputs)}
        name, pair, root, url = (settings.pop(key, None) for key in ("data", "data.pair", "data.root", "data.url"))
        if settings:
            odd = next(iter(settings))
            raise InputError(f"{odd}: beside data=NAME, the input takes only data.pair, data.root and data.url")
        if self.format or any(value for key, value in vars(self.options).items() if key not in ("scores", "encoding")):
            raise InputError("of the options for reading, a named data set takes only --scores and --split")
        pair = (pair or "").strip("[]")
        pairs = commas(pair) if "," in pair else pair or None
        return cemt.read_dataset(name, pairs, split=self.split, root=root, url=url, scores=self.options.scores)

    def read_job(self, files: list[Input]) -> Iterator[Segment]:
        """Each segment of these files. XLIFF and PO are not paired with references, which would leave some out."""
        if self.names_dataset or self.split:
            return self.read()
        are_documents = all(format_of(file.path, self.format) in WRITTEN_BACK for file in files)
        options = replace(self.options, labelled=False, references=() if are_documents else self.references)
        return read_files(files, is_several(self.inputs), self.format, options)

    def read_marks(self) -> Iterable[Segment]:
        if self.errors is None:
            return self.read(labelled=True)
        if self.max_ter is not None:
            raise InputError("give --errors or --max-ter, not both")
        return cemt.with_errors(self.read(), self.errors, encoding=self.encoding)

    def read_glossary(self) -> "Glossary | None":
        if not self.glossary:
            return None
        try:
            return cemt.checks.Glossary(self.glossary, self.glossary_encoding or self.encoding)
        except InputError as error:
            raise InputError(str(error).replace("--encoding (data.encoding)", "--glossary-encoding")) from None

    def checker(self) -> "Checker":
        return cemt.Checker(
            glossary=self.read_glossary(), skip=self.skip_checks, add=self.add_checks, ignore=self.ignore
        )

    def job_checker(self) -> "Checker":
        """The checks, after a first pass over the input. What can be read only once is not checked as a whole."""
        checker = self.checker()
        if not checker.job_checks:
            return checker.for_one_input()
        if any(map(_is_stream, self.input_paths)):
            logger.info(f"a stream is checked one segment at a time, without {', '.join(checker.job_checks)}")
            return checker.for_one_input()
        logging.disable(logging.WARNING)  # the second pass says what the readers have to say
        try:
            return checker.for_job(self.read_job(self.files))
        finally:
            logging.disable(logging.NOTSET)

    def judge(self, offline: bool = False) -> "Judge | None":
        """The judge, if one is named. One that is `offline` has only its stored replies, and needs no URL."""
        settings = {key.removeprefix("judge_"): value for key, value in vars(self).items() if key.startswith("judge_")}
        url = settings.pop("url", None)
        if not (settings or url or offline):
            return None
        if "model" not in settings:
            raise InputError("name the judge's model with --judge NAME")
        if url is None and not offline:
            raise InputError("give the judge's server with --judge-url URL; without one, no text is sent anywhere")
        for name in {"prompt", "style_guide"} & settings.keys():
            settings[name] = "\n".join(read_lines(settings[name], self.encoding))
        return cemt.Judge(settings.pop("model"), url, dry_run=offline, **settings)


def _is_stream(path: StrPath) -> bool:
    file = Path(path).expanduser()
    return path == "-" or file.is_fifo() or file.is_char_device()
