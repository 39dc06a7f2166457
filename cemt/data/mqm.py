"""Experts' error spans (MQM) on translations of TED talks, of the news of WMT21, and of medical abstracts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from cemt.corpus.findings import Severity, Side, Span
from cemt.corpus.records import Hypothesis, Segment
from cemt.corpus.tokens import split_unicode
from cemt.data.public import Found, PublicSet, decode_json, table_rows
from cemt.data.shares import place_of_name
from cemt.errors import InputError
from cemt.formats.lines import read_lines

_Rating = tuple[str, str, Hypothesis]  # a document, a source in it, and one rater's view of one translation


def penalty(errors: Iterable[Span]) -> float:
    """5 for a major error, 1 for a minor one, and 0.1 for minor punctuation (Freitag et al. 2021)."""
    return float(
        sum(5 if e.severity == "major" else 0.1 if "punctuation" in (e.category or "").lower() else 1 for e in errors)
    )


def kept(errors: Iterable[Span]) -> float:
    """1 without a major error."""
    return float(all(error.severity != "major" for error in errors))


def _rated(text: str, errors: list[Span], system: str, rater: str) -> Hypothesis:
    """Its `mqm` is 0 or less, as WMT publishes it."""
    quality = {"mqm": 0.0 - penalty(errors), "kept": kept(errors)}
    return Hypothesis(text, errors=errors, quality=quality, system=system, meta={"rater": rater})


def _by_source(ratings: Iterable[_Rating], origin: Path, split_of: Callable[[str], str]) -> Found:
    """One segment for each source of each document, numbered from 0. The document decides the split."""
    lists = defaultdict(list)
    for document, source, hypothesis in ratings:
        lists[document, source].append(hypothesis)
    for number, ((document, source), hypotheses) in enumerate(lists.items()):
        segment = Segment(id=str(number), source=source, hypotheses=hypotheses, ranked=False, file=document)
        yield split_of(document), f"{origin}, document {document}", segment


# TED talks (Freitag et al. 2021, arXiv:2104.14478). The table has one row for each error, which <v> marks in its text.

_TED_URL = "https://raw.githubusercontent.com/google/wmt-mqm-human-evaluation/7fadea281aff8db61cc72fc3d469a4dca78b82a6"
_TED_FILES = {"en-de": ["ted/ende/mqm_ted_ende.tsv"], "zh-en": ["ted/zhen/mqm_ted_zhen.tsv"]}
_TED_COLUMNS = ("system", "doc", "seg_id", "rater", "source", "target", "category", "severity")
_TED_SPLITS = {  # both pairs have the same five talks, under other names; the two that are not named here are train
    "en-de": {"talk.3": "dev", "talk.5": "dev", "talk.4": "test"},
    "zh-en": {"talk.5": "dev", "talk.7": "dev", "talk.6": "test"},
}
_MARK = re.compile("</?v>")


def _read_ted(pair: str, paths: list[Path]) -> Found:
    """One list for each source, of every system's translation and the human ones."""
    (path,) = paths
    by_segment: dict[tuple[str, str], dict[str, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for row in table_rows(str(path), read_lines(path), _TED_COLUMNS):
        by_segment[row["doc"], row["seg_id"]][row["system"]].append(row)
    for (talk, number), systems in by_segment.items():
        source = _MARK.sub("", next(iter(systems.values()))[0]["source"])
        hypotheses = [_ted_hypothesis(rows, source) for rows in systems.values()]
        words = split_unicode(source)
        segment = Segment(id=number, source=source, source_words=words, hypotheses=hypotheses, ranked=False, file=talk)
        yield _TED_SPLITS[pair].get(talk, "train"), f"{path}, segment {number}", segment


def _ted_hypothesis(rows: list[dict[str, str]], source: str) -> Hypothesis:
    """Its `mqm` is the penalty itself, so lower is better."""
    text = _MARK.sub("", rows[0]["target"])
    marked = [row for row in rows if row["severity"] in ("Major", "Minor") and row["category"] != "Source error"]
    errors = [_ted_span(row, source, text) for row in marked]
    hypothesis = _rated(text, errors, rows[0]["system"], rows[0]["rater"])
    major = sum(error.severity == "major" for error in errors)
    hypothesis.quality = {"mqm": penalty(errors), "major": float(major), "kept": kept(errors)}
    hypothesis.words = split_unicode(text)
    return hypothesis


def _ted_span(row: dict[str, str], source: str, text: str) -> Span:
    """A span that is never closed runs to the end, and an error without one lies there."""
    side: Side = "source" if "<v>" in row["source"] and "<v>" not in row["target"] else "translation"
    marked, length = (row["source"], len(source)) if side == "source" else (row["target"], len(text))
    before, _, rest = marked.partition("<v>")
    start, end = min(len(before), length), min(len(before + rest.partition("</v>")[0]), length)
    return Span(start, end, side, "major" if row["severity"] == "Major" else "minor", row["category"])


MQM_TED = PublicSet("mqm_ted", _TED_URL, _TED_FILES, _read_ted)

# newstest2021 (Freitag et al. 2021), as WMT23's QE task gave it out

_NEWS_URL = "https://raw.githubusercontent.com/WMT-QE-Task/wmt-qe-2023-data/74efc08"
_NEWS_FILES = {pair: [f"task_2/train/2021_{pair}_processed.tsv"] for pair in ("en-de", "zh-en")}
_SEVERITIES: dict[str, Severity] = {"minor": "minor", "major": "major"}


def _read_news(pair: str, paths: list[Path]) -> Found:
    def split_of(document: str) -> str:
        at = place_of_name(document)
        return "train" if at < 0.7 else "dev" if at < 0.85 else "test"

    return _by_source(_news_ratings(paths[0]), paths[0], split_of)


def _news_ratings(path: Path) -> Iterator[_Rating]:
    for number, line in enumerate(read_lines(path), 1):
        try:
            system, document, position, rater, source, text, starts, ends, severities = line.split("\t")
            errors = [
                Span(int(start), int(end), "translation", _SEVERITIES[severity])
                for start, end, severity in zip(starts.split(), ends.split(), severities.split(), strict=True)
                if severity != "no-error"
            ]
        except (ValueError, KeyError):
            raise InputError(
                f"{path}, line {number}: expected nine fields, the last three of them starts, ends and severities"
            ) from None
        if not position.isdigit():  # a name with a space in it took the place of the segment's number
            document = f"{document} {position}"
        yield document, source, _rated(text, errors, system.removeprefix("hyp."), rater)


MQM_NEWS21 = PublicSet("mqm_news21", _NEWS_URL, _NEWS_FILES, _read_news)

# Medical abstracts (Zouhar et al. 2024, arXiv:2402.18747). Each system has a file.

_BIO_URL = "https://raw.githubusercontent.com/amazon-science/bio-mqm-dataset/b35bd75"
_BIO_PAIRS = (
    *("de-en", "en-de", "en-es", "en-eu", "en-fr", "en-it", "en-pt", "en-ru", "en-zh"),
    *("es-en", "fr-en", "it-en", "pt-en", "ru-en", "zh-en"),
)
_BIO_FILES = {
    pair: ["data/doc_id_splits.json", f"data/v2/target/main_phase/round_two/{pair.replace('-', '2')}/*"]
    for pair in _BIO_PAIRS
}
_SLACK = 2  # characters by which a span's indices may miss its term, as they often take in a space or a comma


class _BioError(msgspec.Struct, rename={"first": "startIndex", "last": "endIndex"}):
    term: str
    first: int
    last: int
    error_category: str
    error_subcategory: str
    severity: str


class _BioRow(msgspec.Struct, rename={"system": "MT_Engine", "rater": "Annotator_ID", "document": "DOC_ID"}):
    source: str
    target: str
    source_errors: list[_BioError]
    target_errors: list[_BioError]
    system: str
    rater: str
    document: str


def _read_bio(pair: str, paths: list[Path]) -> Found:
    """The authors' test documents are test. Of the others, which they tuned on, every fourth is dev."""
    listing, *systems = paths
    ratings = [rating for path in systems for rating in _bio_ratings(path)]
    documents = sorted({document for document, _, _ in ratings}, key=place_of_name)
    by_pair = decode_json(listing.read_bytes(), dict[str, dict[str, list[str]]], listing)
    published = by_pair.get(pair.replace("pt", "br"))
    splits = dict.fromkeys(published["test"] if published else documents[len(documents) // 4 :], "test")
    splits |= dict.fromkeys([document for document in documents if document not in splits][::4], "dev")
    return _by_source(ratings, systems[0].parent, lambda document: splits.get(document, "train"))


def _bio_ratings(path: Path) -> Iterator[_Rating]:
    """The sound rows of one system's file.

    In many documents a row has its own errors but the texts of another row. So a row is left out if a span does not
    spell its term, and of the rows that give one rater the same texts, only that with the most errors stays.
    """
    best: dict[tuple[str, ...], tuple[int, _Rating]] = {}
    for row in decode_json(path.read_bytes(), list[_BioRow], path):
        marked = [(error, _bio_span(error, row.source, "source")) for error in row.source_errors]
        marked += [(error, _bio_span(error, row.target, "translation")) for error in row.target_errors]
        key = row.document, row.rater, row.source, row.target
        if all(span for _, span in marked) and (key not in best or len(marked) > best[key][0]):
            errors = [s for e, s in marked if s and e.severity != "Neutral" and e.error_category != "Source"]
            hypothesis = _rated(row.target, errors, row.system, row.rater)
            best[key] = len(marked), (row.document, row.source, hypothesis)
    return (rating for _, rating in best.values())


def _bio_span(error: _BioError, text: str, side: Side) -> Span | None:
    """Where the error's term stands, or None if it is not at its indices. A critical error counts as major."""
    term = error.term.strip() or error.term
    start = error.first
    if not text.startswith(term, start):
        start = text.find(term, max(error.first - _SLACK, 0), error.last + 1 + _SLACK)
    if start < 0:
        return None
    category = "/".join(filter(None, (error.error_category, error.error_subcategory)))
    return Span(start, start + len(term), side, "minor" if error.severity == "Minor" else "major", category)


BIO_MQM = PublicSet("bio_mqm", _BIO_URL, _BIO_FILES, _read_bio)
