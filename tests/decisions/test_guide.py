import functools
import re
import shlex
from pathlib import Path

import pytest

import cemt
from cemt.encoders import cached
from cemt.formats.writing import write_records
from cemt.reports import marking_page
from experiments import demo, guide_files

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text(encoding="utf-8")
SETUP, LOOK, LOOP, TRAINED, PYTHON = GUIDE.split("\n## ")


def blocks(part, language):
    return re.findall(rf"```{language}\n(.*?)```", part, re.DOTALL)


ADAPTING, FROM_NOTHING = blocks(TRAINED, "sh")


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs blocks of commands among the guide's files, and returns what they printed."""
    assert blocks(SETUP, "sh") == ["python -m experiments.guide_files guide\ncd guide\n"]
    guide_files.main(tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*blocks):
        said = ""
        for program, *arguments in map(shlex.split, "".join(blocks).replace("\\\n", "").splitlines()):
            ran = cli(*arguments)
            assert (program, ran.status) == ("cemt", 0), ran.out + ran.err
            said += ran.out + ran.err
        return said

    return run


@pytest.fixture(scope="module")
def ready_made():
    """Its encoder is loaded once, for all the commands."""
    if not demo.has_encoder(cemt.load("multilingual")):
        pytest.skip("the encoder is not downloaded; any use of `cemt score multilingual` fetches it")
    loaded, load = {}, cached.frozen_encoder
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cached, "frozen_encoder", lambda files, kind: loaded.setdefault(kind, load(files, kind)))
        yield


@pytest.fixture
def reviewer(monkeypatch):
    """Marks each page that is written, and saves the marks as the page does."""
    kept, write = {row["en"]: row["kept"] == "yes" for row in guide_files.releases()}, marking_page.write_marking_page

    @functools.wraps(write)
    def write_and_mark(segments, path, *, title):
        write(segments, path, title=title)
        for segment in segments:
            segment.hypotheses[0].quality = {"kept": float(kept[segment.source])}
        write_records(segments, f"{title}.marks.jsonl")

    monkeypatch.setattr(marking_page, "write_marking_page", write_and_mark)


def accepted(path):
    return [segment.meta["state"] == "translated" for segment in cemt.read(path)]


def test_the_ready_made_model_goes_from_no_labels_to_an_audited_cut(ready_made, reviewer, run):
    said = run(*blocks(LOOK + LOOP, "sh"))
    assert "Der Tank fasst" in Path("review.html").read_text(encoding="utf-8")
    assert said.count("Cut: accept") == said.count("What the model adds") == said.count("0.7 stands") == 2
    assert sum(accepted("marked")) >= 6 and not any(accepted("marked")[2::6])  # the wrong number
    (program,) = blocks(PYTHON, "python")
    exec(program, {})
    assert accepted("de-marked.xlf") == accepted("marked/de.xlf")


def test_post_edits_adapt_the_ready_made_model(ready_made, run):
    edits = Path("edits.csv")
    edits.write_bytes(b"".join(edits.read_bytes().splitlines(keepends=True)[:31]))  # all would take minutes
    said = run(ADAPTING.replace("hydra.run.dir", "trainer.epochs=1 trainer.resamples=0 hydra.run.dir"))
    assert "A sentence is correct if its TER" in said and "LaBSE" in said and Path("adapted/holdout.jsonl").is_file()


def test_post_edits_give_a_model_with_a_proven_cut(run):
    said = run(FROM_NOTHING)
    assert "The cut is stored" in said and "for a precision of 0.8 on text like" in said and "0.8 stands" in said
    assert len(accepted("next-marked.xlf")) == 120 and set(accepted("next-marked.xlf")) == {True, False}
