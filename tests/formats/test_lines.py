import gzip
import io
import sys

import pytest

from cemt.errors import InputError
from cemt.formats import lines
from cemt.formats.lines import read_lines

AWKWARD = "\ufeffa\r\n\n.\nb\rc\u2028d\x85e\x0cf\r\r\nlast".encode()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("from_stdin", [False, True])
def test_only_lf_ends_a_line(write, monkeypatch, pack, from_stdin):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(AWKWARD))))
    path = "-" if from_stdin else write("text", pack(AWKWARD))
    assert list(read_lines(path)) == ["a", "", ".", "b\rc\u2028d\x85e\x0cf\r", "last"]
    assert not sys.stdin.closed


def test_a_file_of_lone_crs_is_one_line_with_a_warning(write, caplog):
    assert list(read_lines(write("old", "a\rb\r"))) == ["a\rb\r"]
    assert "old is one line" in caplog.text


def test_home_is_expanded(write, monkeypatch):
    monkeypatch.setenv("HOME", str(write("josé (1).txt", "olá\n").parent))
    assert list(read_lines("~/josé (1).txt")) == ["olá"]


def test_bad_bytes_name_the_file_and_line_even_far_in(write):
    path = write("latin.txt", b"fine\n" * 5000 + "Käse\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"latin.txt, line 5001: not UTF-8 text \(byte 0xE4\).*--encoding"):
        list(read_lines(path))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_read_only_when_named(write, encoding):
    path = write("text", "Kase\r\nÖl\r\n".encode(encoding))
    assert list(read_lines(path, encoding)) == ["Kase", "Öl"]
    with pytest.raises(InputError, match="not UTF-8"):
        list(read_lines(path))


def test_utf16_that_is_valid_as_utf8_is_refused(write):
    with pytest.raises(InputError, match="NUL"):
        list(read_lines(write("text", "plain\n".encode("utf-16-le"))))


def test_unreadable_input_is_named(write, tmp_path):
    for path, encoding, cause in [
        (tmp_path / "absent", "utf-8", "absent: No such file"),
        (tmp_path, "utf-8", "Is a directory"),
        (write("cut.gz", gzip.compress(b"line\n" * 1000)[:-12]), "utf-8", "cut.gz: damaged or truncated"),
        (write("text", "a"), "klingon", "unknown encoding"),
    ]:
        with pytest.raises(InputError, match=cause):
            list(read_lines(path, encoding))


def test_the_line_limit_counts_bytes(write, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 8)
    assert list(read_lines(write("fits", "12345678\r\nääää\n"))) == ["12345678", "ääää"]
    with pytest.raises(InputError, match="line 2: longer than the limit of 8 bytes"):
        list(read_lines(write("long", "a\näääää\n")))


def test_a_long_line_is_refused_before_it_is_all_read(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 8)
    stream = io.BytesIO(b"x" * 10**6)
    with pytest.raises(InputError, match="longer than the limit"):
        list(lines.decode_lines(stream, "endless"))
    assert stream.tell() < 10**5
