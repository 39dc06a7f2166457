"""The data sets with raters' error spans, on small files with each one's traps, and on the real ones."""

import fnmatch
import json
from collections import Counter

import pytest

import cemt
from cemt import Span
from cemt.data import download
from cemt.data.config import DataConfig
from cemt.data.splits import PUBLIC, input_files
from cemt.errors import InputError


def hypotheses(name, pair, root, **settings):
    return [h for segment in cemt.read_dataset(name, pair, root=root, **settings) for h in segment.hypotheses]


def bio_row(target, *errors, source="Es ist nicht rot.", side="target"):
    marks = [
        {"term": term, "startIndex": first, "endIndex": last, "severity": severity}
        | {"error_category": "Accuracy", "error_subcategory": ""}
        for term, first, last, severity in errors
    ]
    row = {"source": source, "target": target, "MT_Engine": "A", "Annotator_ID": "r", "DOC_ID": "doc1"}
    return row | {"source_errors": [], "target_errors": [], f"{side}_errors": marks}


def test_bio_mqm_mends_spans_and_drops_rows_with_anothers_text(write, tmp_path):
    rows = [
        bio_row("It is red."),  # these two have lost their texts to the third
        bio_row("It is red.", ("blue", 0, 3, "Major")),
        bio_row("It is red.", ("red", 5, 8, "Critical"), ("It", 0, 1, "Neutral")),
        bio_row("It is.", ("rot", 13, 15, "Minor"), side="source"),
    ]
    write("data/doc_id_splits.json", '{"de-en": {"test": ["doc1"], "dev": []}}')
    write("data/v2/target/main_phase/round_two/de2en/A.json", json.dumps(rows))
    assert [(h.errors, h.quality) for h in hypotheses("bio_mqm", "de-en", tmp_path, split="test")] == [
        ([Span(6, 9, "translation", "major", "Accuracy")], {"mqm": -5, "kept": 0}),
        ([Span(13, 16, "source", "minor", "Accuracy")], {"mqm": -1, "kept": 1}),
    ]
    write("data/v2/target/main_phase/round_two/de2en/A.json", json.dumps(rows)[:-9])
    with pytest.raises(InputError, match=r"A\.json: .*truncated"):
        hypotheses("bio_mqm", "de-en", tmp_path)


def test_news_keeps_a_document_whose_name_has_a_space(write, tmp_path):
    lines = 'hyp.A\tthe\ttimes.1\tr1\t"No.\tJa.\t0 2\t2 3\tmajor minor\n'
    lines += 'ref.B\tthe\ttimes.1\tr2\t"No.\tNein.\t-1\t-1\tno-error\n'
    write("2021_en-de_processed.tsv", lines)
    (segment,) = cemt.read_dataset("mqm_news21", "en-de", root=tmp_path)
    assert (segment.file, segment.source) == ("the times.1", '"No.')
    assert [(h.system, h.meta, h.quality, len(h.errors)) for h in segment.hypotheses] == [
        ("A", {"rater": "r1"}, {"mqm": -6, "kept": 0}, 2),
        ("ref.B", {"rater": "r2"}, {"mqm": 0, "kept": 1}, 0),
    ]


def test_esa_takes_the_last_real_rating(write, tmp_path):
    def row(kind="TGT", document="d", end=1, score=0, marks=()):
        spans = json.dumps([{"start_i": a, "end_i": b, "severity": severity} for a, b, severity in marks])
        return f'r,A,1,{kind},eng,ces,{score},{document},False,"{spans.replace(chr(34), 2 * chr(34))}",0,{end}\n'

    last = row(end=2, score=40, marks=[(0, 2, "minor"), ("missing", "missing", "major")])
    others = row() + row("BAD", end=3) + row(document="d#dup", end=3) + row(document="tutorial1", end=3)
    write("humeval/esa_generalMT2024_wave2.csv", last + others)
    for name in (
        "sources/en-cs.txt",
        "documents/en-cs.docs",
        "references/en-cs.refA.txt",
        "system-outputs/en-cs/A.txt",
    ):
        write(f"txt/{name}", "canary\nAno ne\n")
    (found,) = hypotheses("wmt24_esa", "en-cs", tmp_path)
    assert found.quality == {"esa": 40, "kept": 0}
    assert found.errors == [Span(0, 3, "translation", "minor"), Span(6, 6, "translation", "major", "omission")]


@pytest.mark.parametrize(
    ("name", "pair", "rows", "kept"),
    [("wmt23", "en-de", 5520, 0.53), ("wmt24_esa", "en-cs", 4455, 0.86), ("bio_mqm", "en-ru", 3184, 0.91)],
)
def test_the_real_sets(shared, name, pair, rows, kept):
    root = shared / name.replace("_", "-")
    found = hypotheses(name, pair, root)
    assert (len(found), round(Counter(h.quality["kept"] for h in found)[1] / rows, 2)) == (rows, kept)
    for path in input_files(DataConfig(name=name, pair=pair, root=str(root))):
        if path.name != "refA.txt":  # a copy has the reference among the systems' outputs, where it is not read
            file = path.relative_to(root).as_posix()
            assert download.checksums(name)[file] == PUBLIC[name].digests.get(file, download.sha256)(path)


@pytest.mark.parametrize("name", PUBLIC)
def test_every_file_to_download_has_a_checksum(name):
    known = download.checksums(PUBLIC[name].repository)
    assert all(fnmatch.filter(known, pattern) for patterns in PUBLIC[name].pairs.values() for pattern in patterns)
