"""Experts' error spans on translations of medical abstracts (Zouhar et al. 2024, arXiv:2402.18747)."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from cemt.corpus.findings import Side, Span
from cemt.corpus.records import Segment
from cemt.data.config import DataConfig
from cemt.data.mqm import Rated, by_source, rated_hypothesis
from cemt.data.repository import languages, locate, locate_all
from cemt.data.shares import place_of_name
from cemt.errors import InputError

PAIRS = (
    *("de-en", "en-de", "en-es", "en-eu", "en-fr", "en-it", "en-pt", "en-ru", "en-zh"),
    *("es-en", "fr-en", "it-en", "pt-en", "ru-en", "zh-en"),
)
_URL = "https://raw.githubusercontent.com/amazon-science/bio-mqm-dataset/b35bd75"
_SLACK = 2  # characters by which a span's indices may miss its term, as they often take in a space or a comma

_T = TypeVar("_T")


class _Error(msgspec.Struct, rename={"first": "startIndex", "last": "endIndex"}):
    term: str
    first: int
    last: int
    error_category: str
    error_subcategory: str
    severity: str


class _Row(msgspec.Struct, rename={"system": "MT_Engine", "rater": "Annotator_ID", "document": "DOC_ID"}):
    source: str
    target: str
    source_errors: list[_Error]
    target_errors: list[_Error]
    system: str
    rater: str
    document: str


def files(config: DataConfig) -> list[Path]:
    folder = "data/v2/target/main_phase/round_two/" + "2".join(languages(config, PAIRS))
    return [locate(config, "bio_mqm", _URL, "data/doc_id_splits.json"), *locate_all(config, "bio_mqm", _URL, folder)]


def splits(config: DataConfig) -> Iterator[tuple[str, Segment]]:
    """The authors' test documents are test. Of the others, which they tuned on, every fourth is dev."""
    listing, *systems = files(config)
    ratings = [rating for path in systems for rating in _ratings(path)]
    documents = sorted({rating.document for rating in ratings}, key=place_of_name)
    published = _decode(listing, dict[str, dict[str, list[str]]]).get(config.pair.replace("pt", "br"))
    tested = set(published["test"] if published else documents[len(documents) // 4 :])
    dev = [document for document in documents if document not in tested][::4]
    for segment in by_source(ratings, languages(config, PAIRS), str(systems[0].parent)):
        yield "test" if segment.file in tested else "dev" if segment.file in dev else "train", segment


def _ratings(path: Path) -> Iterator[Rated]:
    """The sound rows of one system's file.

    In many documents a row has its own errors but the texts of another row. So a row is left out if a span does not
    spell its term, and of the rows that give one rater the same texts, only that with the most errors stays.
    """
    best: dict[tuple[str, ...], tuple[int, Rated]] = {}
    for row in _decode(path, list[_Row]):
        marked = [(error, _span(error, row.source, "source")) for error in row.source_errors]
        marked += [(error, _span(error, row.target, "translation")) for error in row.target_errors]
        key = row.document, row.rater, row.source, row.target
        if all(span for _, span in marked) and (key not in best or len(marked) > best[key][0]):
            errors = [s for e, s in marked if s and e.severity != "Neutral" and e.error_category != "Source"]
            hypothesis = rated_hypothesis(row.target, errors, row.system, row.rater)
            best[key] = len(marked), Rated(row.document, row.source, hypothesis)
    return (rating for _, rating in best.values())


def _span(error: _Error, text: str, side: Side) -> Span | None:
    """Where the error's term stands, or None if it is not at its indices. A critical error counts as major."""
    term = error.term.strip() or error.term
    start = error.first
    if not text.startswith(term, start):
        start = text.find(term, max(error.first - _SLACK, 0), error.last + 1 + _SLACK)
    if start < 0:
        return None
    category = "/".join(filter(None, (error.error_category, error.error_subcategory)))
    return Span(start, start + len(term), side, "minor" if error.severity == "Minor" else "major", category)


def _decode(path: Path, shape: type[_T]) -> _T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None
