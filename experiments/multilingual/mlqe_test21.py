"""MLQE-PE's four pairs without training data: WMT21's test sets, for measuring a model on languages new to it."""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from cemt.corpus.records import Hypothesis, Segment
from cemt.data.mlqe_pe import URL, members, spelling
from cemt.data.public import Found, PublicSet
from cemt.errors import InputError
from cemt.formats.parallel import in_step, parse_score

_FILES = {
    pair: [f"data/test21_goldlabels/zero-shot/{pair}-test21.tar.gz"] for pair in ("en-cs", "en-ja", "km-en", "ps-en")
}
_Tagged = tuple[list[str], list[Literal["OK", "BAD"]]]


def _read(pair: str, archives: list[Path]) -> Found:
    """Every segment is in the test split."""
    patterns = "test21.src", "test21.mt", "test21.da", "test21.hter", "*_src.tags", "*_mt.tags"
    *parallel, source_file, target_file = members(archives[0], *patterns)
    sources, targets = _tagged_words(*source_file), _tagged_words(*target_file)
    for row, (source, translation, da, hter) in enumerate(in_step(parallel)):
        (source_words, source_tags), (words, tags) = sources[str(row)], targets[str(row)]
        quality = {
            "da": parse_score(da, f"{parallel[2][0]}, line {row + 1}"),
            "hter": parse_score(hter, f"{parallel[3][0]}, line {row + 1}"),
        }
        hypothesis = Hypothesis(
            spelling(words, translation), words=words, tags=tags, source_tags=source_tags, quality=quality
        )
        segment = Segment(
            id=str(row), source=spelling(source_words, source), source_words=source_words, hypotheses=[hypothesis]
        )
        yield "test", f"{parallel[1][0]}, line {row + 1}", segment


def _tagged_words(name: str, lines: list[str]) -> dict[str, _Tagged]:
    """WMT21 gives one word a line: pair, system, side, segment, position, word and tag."""
    found: dict[str, _Tagged] = defaultdict(lambda: ([], []))
    for number, line in enumerate(lines, 1):
        cells = line.split("\t")
        if len(cells) != 7 or cells[6] not in ("OK", "BAD"):
            raise InputError(f"{name}, line {number}: expected seven fields, the last of them OK or BAD")
        if cells[5].strip():
            words, tags = found[cells[3]]
            words.append(cells[5])
            tags.append("OK" if cells[6] == "OK" else "BAD")
    return found


TEST21 = PublicSet("mlqe_pe", URL, _FILES, _read)
