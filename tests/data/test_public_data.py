"""MLQE-PE and WMT22, from a folder and from a local server."""

import hashlib
import io
import re
import tarfile
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from cemt.corpus.tokens import starts
from cemt.data import download
from cemt.data.config import DataConfig
from cemt.data.splits import input_files, iter_splits
from cemt.data.wmt import WMT22
from cemt.errors import InputError

ASSESSED = {
    "x.tsv": 'index\toriginal\ttranslation\tmean\tz_mean\n5\t"Da.\t"Yes.\t80\t0.5\n9\tNu\tIt\'s no\t9\t-1\n',
    "word-probas/mt.x": "&quot; Y@@ es .\nNo\n",
    "word-probas/word_probas.x": "-1 -2 -3 -4 -5\n-1 -1\n",
}
EDITED = {
    "x.src": '" Da .\nNu\n',
    "x.mt": '" Yes  .\nIt is no\n',
    "x.pe": "Yes .\nNo\n",
    "x.hter": "0.5\n1\n",
    "x.tags": "OK BAD OK OK OK OK BAD\nOK BAD OK BAD OK OK OK\n",
    "x.source_tags": "OK BAD OK\nOK\n",
}


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in members.items():
            info = tarfile.TarInfo(f"folder/{name}")
            info.size = len(text)
            tar.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture
def repository(write, tmp_path):
    """A small copy of both repositories."""
    for split in ("train", "dev", "test"):
        write(f"repository/data/direct-assessments/{split}/ro-en-{split}.tar.gz", archive(ASSESSED))
        write(f"repository/data/post-editing/{split}/ro-en-{split}.tar.gz", archive(EDITED))
    for name in WMT22.pairs["zh-en"]:
        write(f"repository/{name}", f"{name} 1\n{name} 2\n")
    return tmp_path / "repository"


@pytest.fixture
def url(repository, write, tmp_path, monkeypatch):
    """Where a local server offers the repository, whose checksums stand in for the real ones."""
    checksums = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {dataset}/{path.relative_to(repository).as_posix()}"
        for dataset in ("mlqe_pe", "wmt22")
        for path in repository.rglob("*.*")
    ]
    monkeypatch.setattr(download, "_CHECKSUMS", write("checksums.txt", "\n".join(checksums)))
    monkeypatch.setattr(download, "_WAITS", [0])
    monkeypatch.setenv("CEMT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=repository)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_mlqe_pe_records(repository):
    (_, raw), (_, respelled), *_ = iter_splits(DataConfig("mlqe_pe", pair="ro-en", root=str(repository)))
    assert raw.to_dict() == {
        "id": "0",
        "source": '"Da.',
        "source_words": ['"', "Da", "."],
        "references": ["Yes ."],
        "reference_words": [["Yes", "."]],
        "hypotheses": [
            {
                "text": '"Yes.',
                "pieces": ["&quot;", "Y@@", "es", "."],
                "logprobs": [-1, -2, -3, -4, -5],
                "words": ['"', "Yes", "."],
                "tags": ["BAD", "OK", "OK"],
                "quality": {"da": 0.5, "da_raw": 80, "kept": 1, "hter": 0.5},
                "source_tags": ["OK", "BAD", "OK"],
            }
        ],
        "languages": ["ro", "en"],
    }
    assert respelled.hypotheses[0].text == "It is no"


def test_a_damaged_archive_is_named(repository):
    path = repository / "data/post-editing/train/ro-en-train.tar.gz"
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=r"ro-en-train.tar.gz: damaged"):
        list(iter_splits(DataConfig("mlqe_pe", pair="ro-en", root=str(repository))))


@pytest.mark.parametrize(("name", "pair"), [("mlqe_pe", "ro-en"), ("wmt22", None)])
def test_a_download_equals_the_copy_and_is_made_once(repository, url, name, pair):
    expected = list(iter_splits(DataConfig(name, pair=pair, root=str(repository))))
    assert list(iter_splits(DataConfig(name, pair=pair, url=url))) == expected
    assert list(iter_splits(DataConfig(name, pair=pair, url=f"{url}/gone"))) == expected


def test_a_damaged_download_is_fetched_again(url):
    config = DataConfig("wmt22", url=url)
    path = input_files(config)[0]
    content = path.read_bytes()
    path.write_bytes(b"damaged")
    assert input_files(config)[0].read_bytes() == content


def test_a_changed_or_missing_file_is_refused(repository, url, tmp_path):
    (repository / WMT22.pairs["zh-en"][0]).write_text("changed")
    for base, cause in [(url, "SHA256"), (f"{url}/gone", "404")]:
        with pytest.raises(InputError, match=f"cannot download .*{cause}.*data.root"):
            input_files(DataConfig("wmt22", url=base))
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_the_checksums_are_those_of_the_real_files(shared):
    """test_span_sets.py has the other data sets."""
    lines = [
        line for line in download._CHECKSUMS.read_text().splitlines() if re.search(" (mlqe_pe|wmt22|mqm_ted)/", line)
    ]
    assert len(lines) == 7 * 3 * 2 + 8 + 4 + 15 + 2
    flat = {"wmt22": "wmt22-zh-en", "mqm_ted": "mqm-ted"}
    for checksum, name in map(str.split, lines):
        dataset, _, file = name.partition("/")
        path = shared / "mlqe-pe" / file if dataset == "mlqe_pe" else shared / flat[dataset] / file.rpartition("/")[2]
        assert hashlib.sha256(path.read_bytes()).hexdigest() == checksum


def test_real_mlqe_pe(shared):
    found = list(iter_splits(DataConfig("mlqe_pe", pair="en-zh", root=str(shared / "mlqe-pe"))))
    assert Counter(split for split, _ in found) == {"train": 7000, "dev": 1000, "test": 1000}
    for (hypothesis,) in (segment.hypotheses for _, segment in found):
        assert len(starts(hypothesis.text, hypothesis.words)) == len(hypothesis.tags)


def test_real_wmt22(shared):
    found = list(iter_splits(DataConfig("wmt22", root=str(shared / "wmt22-zh-en"))))
    assert Counter(split for split, _ in found) == {"train": 1130, "dev": 368, "test": 377}
    assert len({(split, segment.source) for split, segment in found}) == len({s.source for _, s in found})
    _, segment = found[1478]
    assert [h.system for h in segment.hypotheses if not h.text] == ["Online-W"]
    assert (len(segment.hypotheses), len(segment.references), segment.ranked) == (12, 2, False)
