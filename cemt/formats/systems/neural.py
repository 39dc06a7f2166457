"""The output of Marian, fairseq and CTranslate2, still in the pieces that they print."""

import math
import re
from collections.abc import Iterator
from functools import partial

from cemt.corpus.limits import MAX_LIST_READ
from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import split_spaces
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.formats.inputs import Options
from cemt.formats.lines import name_of, read_lines
from cemt.formats.systems.nbest import FeatureParser, check_next_id, line_fault, read_lists
from cemt.formats.systems.subwords import piece_links, text_span

_MARIAN_SCORER = re.compile(r"F\d+")  # the decoder's own; marian-scorer adds others
_MARIAN_LABEL = re.compile(r"(?<!\S)(?!WordScores=)[^\s=]+=")
_FAIRSEQ_LINE = re.compile(r"([STHDPA])-(\d+)(?:\t(.*))?")
_END = "</s>"


def read_marian(path: StrPath, options: Options) -> Iterator[Segment]:
    return read_lists(path, options, partial(_marian_line, FeatureParser()))


def _marian_line(parse_features: FeatureParser, fields: list[str]) -> Hypothesis:
    """`id ||| text [||| alignment] [||| WordScores= ...] ||| F0= ... ||| total`"""
    _, text, *optional, scorers, total = fields
    if not scorers.lstrip().startswith("F0="):
        raise ValueError("expected Marian's `F0=` before the total; for Moses, Joshua and cdec use --format nbest")
    for n, field in enumerate(optional):  # marian-scorer appends to the third field, whatever that holds
        if label := _MARIAN_LABEL.search(field):
            optional[n], scorers = field[: label.start()], f"{scorers} {field[label.start() :]}"
    features = parse_features(scorers.replace("=", "= "))
    # The total may be divided by the length; each scorer's own value is a sum.
    score = sum(value for name, value in features.items() if _MARIAN_SCORER.fullmatch(name))
    hypothesis = Hypothesis(text.strip(" "), score, {**features, "total": float(total)})
    for field in optional:
        if field.lstrip().startswith("WordScores="):
            hypothesis.logprobs = [float(value) for value in field.partition("=")[2].split()]
            hypothesis.score = sum(hypothesis.logprobs)
            pieces = split_spaces(text)
            if len(hypothesis.logprobs) - len(pieces) in (0, 1):
                hypothesis.pieces = pieces
            if len(hypothesis.logprobs) == len(pieces):  # the search stopped at --max-length-factor
                hypothesis.finish_reason = "length"
        else:
            hypothesis.alignment = piece_links(field)
    return hypothesis


def read_fairseq(path: StrPath, options: Options) -> Iterator[Segment]:
    """`S-`, `T-`, `H-`, `D-`, `P-` and `A-` lines among logs. Batches come by length, so all is held and sorted."""
    name, number = name_of(path), 0
    segments: dict[int, Segment] = {}
    printed: dict[int, str] = {}  # each list's latest H- text, which a D- line may already have replaced
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        if not (found := _FAIRSEQ_LINE.fullmatch(line)):
            continue
        kind, index, content, origin = found[1], int(found[2]), found[3] or "", f"{name}, line {number}"
        if index not in segments:
            segments[index] = Segment(id=str(index), hypotheses=[])
            segments[index].origin = origin
        if kind == "H":
            printed[index] = content.partition("\t")[2]
        try:
            _add_fairseq_line(segments[index], kind, content, printed.get(index, ""))
        except ValueError as error:
            raise line_fault(origin, error) from None
    if number and not segments:
        raise InputError(f"{name}: no H- lines; this is not the output of fairseq-generate")
    for position, index in enumerate(sorted(segments)):
        check_next_id(position - 1, index, segments[index].origin)
        yield segments.pop(index)


def _add_fairseq_line(segment: Segment, kind: str, content: str, printed: str) -> None:
    """fairseq prints its logarithms to the base 2."""
    if kind == "S":
        if segment.source is not None:
            raise ValueError(f"a second S-{segment.id}; give each run of fairseq its own file")
        segment.source = content
    elif kind == "T":
        segment.references = [content.replace("<<unk>>", "<unk>")]  # escaped, so that it matches no hypothesis
    elif kind == "H":
        if len(segment.hypotheses) == MAX_LIST_READ:
            raise ValueError(f"more hypotheses in one list than the limit of {MAX_LIST_READ:,}")
        mean = _finite(content.partition("\t")[0]) * math.log(2)
        segment.hypotheses.append(Hypothesis(printed, mean * (len(split_spaces(printed)) + 1), {"total": mean}))
    elif not segment.hypotheses:
        raise ValueError(f"{kind}-{segment.id} comes before its H- line")
    elif kind == "D":
        segment.hypotheses[-1].text = content.partition("\t")[2]
    elif kind == "A":
        segment.hypotheses[-1].alignment = piece_links(content)
    else:
        hypothesis = segment.hypotheses[-1]
        hypothesis.logprobs = [_finite(value) * math.log(2) for value in content.split()]
        pieces, source = split_spaces(printed), split_spaces(segment.source or "")
        if "▁" in printed and len(pieces) + 2 == len(hypothesis.logprobs) and text_span(source).start:
            del hypothesis.logprobs[0]  # multilingual models hide the language token in H-, but not its value
        hypothesis.score = sum(hypothesis.logprobs)
        if len(pieces) + 1 == len(hypothesis.logprobs):
            hypothesis.pieces = pieces


def read_ctranslate2(path: StrPath, options: Options) -> Iterator[Segment]:
    """The files of `translate_file` and `score_file`, which have no ids."""
    name, size = name_of(path), options.list_size or 1
    if size > MAX_LIST_READ:
        raise InputError(f"a list size of {size:,}; the limit is {MAX_LIST_READ:,}")
    hypotheses: list[Hypothesis] = []
    count, scored = 0, False
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        scored = scored or "|||" in line
        if scored and not line.strip():  # without scores, a blank line is an empty translation
            continue
        count += 1
        try:
            if scored and "|||" not in line:
                raise ValueError("expected `score ||| pieces`, as in the lines before")
            if number == 1 and options.list_size is None and _END not in line.split():  # score_file has one a source
                raise ValueError("the file has no ids; give its num_hypotheses with --list-size (data.list_size)")
            hypotheses.append(_ctranslate2_line(line))
        except ValueError as error:
            raise line_fault(f"{name}, line {number}", error) from None
        means = [(each.features or {}).get("total", 0.0) for each in hypotheses[-2:]]
        if _END not in line and means[-1] > means[0]:
            raise InputError(f"{name}, line {number}: the score rises within a list, so the list size cannot be {size}")
        if len(hypotheses) == size:
            segment = Segment(hypotheses=hypotheses)
            segment.origin = f"{name}, line {number - size + 1}"
            yield segment
            hypotheses = []
    if hypotheses:
        raise InputError(f"{name} has {count} lines, which do not make lists of {size}")


def _ctranslate2_line(line: str) -> Hypothesis:
    """`[mean |||] pieces [||| log-probabilities]`"""
    fields = line.split("|||")
    if len(fields) > 3:
        raise ValueError(f"expected `score ||| pieces`, and perhaps their scores, but found {len(fields)} fields")
    pieces = split_spaces(fields[len(fields) > 1])
    if pieces[-1:] == [_END]:
        pieces.pop()
    hypothesis = Hypothesis(" ".join(pieces))
    if len(fields) > 1:
        mean = _finite(fields[0])
        hypothesis.score, hypothesis.features = mean * (len(pieces) + 1), {"total": mean}
    if len(fields) > 2:
        hypothesis.pieces, hypothesis.logprobs = pieces, [float(value) for value in fields[2].split()]
        hypothesis.score = sum(hypothesis.logprobs)
    return hypothesis


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"the score is {value}; it must be a finite number")
    return value
