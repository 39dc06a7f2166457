"""MLQE-PE (Fomicheva et al., arXiv:2010.04480): neural MT with scores, post-edits, word tags and critical errors."""

import tarfile
import zlib
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import join_words, split_spaces, starts
from cemt.data.config import SPLITS
from cemt.data.public import Found, PublicSet, table_rows
from cemt.errors import InputError
from cemt.formats.lines import decode_lines, read_lines
from cemt.formats.parallel import TagParser, in_step, parse_score

URL = "https://raw.githubusercontent.com/sheffieldnlp/mlqe-pe/2a670a1140416cf80507b5a829659383c878feb8"
_TASKS = ("direct-assessments", "post-editing")
_KEPT = 70  # the raw score from which raters were told that a translation keeps the meaning


def _read_post_edits(pair: str, archives: list[Path]) -> Found:
    for split, assessments, post_editing in zip(SPLITS, archives[:3], archives[3:], strict=True):
        yield from _read_split(split, assessments, post_editing)


def _read_split(split: str, assessments: Path, post_editing: Path) -> Found:
    (table_name, table), *decoded = members(assessments, "*.tsv", "mt.*", "word_probas.*")
    edited = members(post_editing, "*.mt", "*.src", "*.pe", "*.hter", "*.tags", "*.source_tags")
    rows = table_rows(table_name, table, ("original", "translation", "mean", "z_mean"))
    parse_tags, parse_source_tags = (TagParser(name) for name, _ in edited[-2:])
    for number, lines in enumerate(in_step([*edited, *decoded, (table_name, rows)]), 1):
        translation, source, post_edit, hter, tags, source_tags, pieces, logprobs, row = lines
        words, source_words = split_spaces(translation), split_spaces(source)
        da_raw, da = (parse_score(row[column], f"{table_name}, line {number + 1}") for column in ("mean", "z_mean"))
        hter = parse_score(hter, f"{edited[3][0]}, line {number}")
        hypothesis = Hypothesis(
            spelling(words, row["translation"]),
            pieces=split_spaces(pieces),
            logprobs=[parse_score(value, f"{decoded[1][0]}, line {number}") for value in logprobs.split()],
            words=words,
            tags=parse_tags(tags, len(words), number),
            source_tags=parse_source_tags(source_tags, len(source_words), number),
            quality={"da": da, "da_raw": da_raw, "kept": float(da_raw >= _KEPT), "hter": hter},
        )
        segment = Segment(
            id=str(number - 1),
            source=spelling(source_words, row["original"]),
            source_words=source_words,
            references=[post_edit],
            reference_words=[split_spaces(post_edit)],
            hypotheses=[hypothesis],
        )
        yield split, f"{edited[0][0]}, line {number}", segment


def spelling(words: list[str], raw: str) -> str:
    """The untokenised text where it spells the tagged words, and else those words."""
    if "".join(words) != raw.replace(" ", ""):
        return " ".join(words)
    try:
        starts(raw, words)
    except ValueError:
        return " ".join(words)
    return raw


def members(archive: Path, *patterns: str) -> list[tuple[str, list[str]]]:
    """For each pattern, the name and the lines of the archive's file that matches it."""
    found = {}
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                file = PurePosixPath(member.name).name
                for pattern in patterns:
                    if member.isfile() and fnmatch(file, pattern) and (stream := tar.extractfile(member)):
                        name = f"{archive}:{file}"
                        found[pattern] = name, list(decode_lines(stream, name))
    except (tarfile.TarError, EOFError, zlib.error):
        raise InputError(f"{archive}: damaged or truncated archive") from None
    if missing := [pattern for pattern in patterns if pattern not in found]:
        raise InputError(f"{archive} has no file {missing[0]}")
    return [found[pattern] for pattern in patterns]


def _read_critical_errors(pair: str, tables: list[Path]) -> Found:
    """Comments from Wikipedia's talk pages, many of them offensive, each rated three times.

    `kept` is 0 where most raters found a critical error; `objections` counts those who did not pass it.
    """
    for split, path in zip(SPLITS, tables, strict=False):
        for number, line in enumerate(read_lines(path), 1):
            cells, origin = line.split("\t"), f"{path}, line {number}"
            if len(cells) != 5 or cells[4] not in ("ERR", "NOT"):
                raise InputError(f"{origin}: expected five fields, the last of them ERR or NOT")
            name, source, translation, ratings, label = cells
            words = split_spaces(translation)
            quality = {"kept": float(label == "NOT"), "objections": float(sum(c in "123" for c in ratings))}
            hypothesis = Hypothesis(join_words(words), words=words, quality=quality)
            yield split, origin, Segment(id=name, source=source, hypotheses=[hypothesis])


_ARCHIVES = {
    pair: [f"data/{task}/{split}/{pair}-{split}.tar.gz" for task in _TASKS for split in SPLITS]
    for pair in ("en-de", "en-zh", "et-en", "ne-en", "ro-en", "ru-en", "si-en")
}
_CRITICAL_TABLES = {
    f"en-{target}": [f"data/catastrophic_errors/en{target}_majority_{split}.tsv" for split in ("train", "dev")]
    for target in ("cs", "de", "ja", "zh")
}
MLQE_PE = PublicSet("mlqe_pe", URL, _ARCHIVES, _read_post_edits)
CRITICAL_ERRORS = PublicSet("mlqe_pe", URL, _CRITICAL_TABLES, _read_critical_errors)
