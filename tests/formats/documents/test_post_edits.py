"""Training rows from what teams have."""

import re
from pathlib import Path

import pytest

import cemt
from cemt.data import own_files
from cemt.data.config import DataConfig, FilesConfig

CASES = Path(__file__).parents[1] / "cases" / "documents"
LID = ("Keep the lid closed.", "Halten Sie den Deckel zu.", "Halten Sie den Deckel geschlossen.")


def rows(segments):
    return [(s.source, s.hypotheses[0].text, *s.references) for s in segments]


def xliff(language="de", **files):
    """Each file is a list of (id, source, target) or (id, source, target, the target's attributes)."""
    unit = '<trans-unit id="{0}"><source>{1}</source><target {3}>{2}</target></trans-unit>'
    file = f'<file original="{{}}" source-language="en" target-language="{language}"><body>{{}}</body></file>'
    bodies = (file.format(name, "".join(unit.format(*row, "") for row in units)) for name, units in files.items())
    return f"<xliff>{''.join(bodies)}</xliff>"


def test_memoqs_inserted_match_is_the_mt():
    assert rows(cemt.read(CASES / "post-edited.mqxliff", "xliff_edits")) == [LID]


def test_each_segment_gets_the_match_that_refers_to_it():
    assert rows(cemt.read(CASES / "match-ref.xlf", "xliff_edits")) == [
        ("Open.", "Öffnen.", "Öffnen."),
        ("Open.", "Offen.", "Offen."),
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "reasons"),
    [
        ("false-post-edits.mxliff", "", "", "no MT: 1, never confirmed: 1"),
        ("unedited.xlf", "", "", "never confirmed: 1"),
        ("unedited.xlf", "needs-review-translation", "translated", "never confirmed: 1"),
        ("memory-matches.xlf", "", "", "a memory match: 2"),
        ("post-edited.mqxliff", 'matchtype="1" source="MT /', 'matchtype="0" source="TM /', "a memory match: 1"),
        ("post-edited.mqxliff", "ManuallyConfirmed", "PartiallyEdited", "never confirmed: 1"),
        ("post-edited.mqxliff", LID[2], "", "no target: 1"),
        ("match-ref.xlf", "<segment", '<segment state="initial"', "never confirmed: 2"),
        (
            "false-post-edits.mxliff",
            '"0" m:trans-origin="mt"',
            '"1" m:trans-origin="tm"',
            "no MT: 1, a memory match: 1",
        ),
    ],
)
def test_what_is_no_post_edit_is_left_out_and_counted(write, name, old, new, reasons):
    path = write(name, (CASES / name).read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(cemt.InputError, match=rf"no post-edits.*\({reasons}\)"):
        list(cemt.read(path, "xliff_edits"))


def test_mt_that_a_person_confirmed_unchanged_is_a_post_edit(write):
    confirmed = (CASES / "false-post-edits.mxliff").read_bytes().replace(b'confirmed="0"', b'confirmed="1"')
    ((_, machine, edited),) = rows(cemt.read(write("a.mxliff", confirmed), "xliff_edits"))
    assert machine == edited == "Halten Sie den Deckel offen."


def test_a_file_is_paired_with_its_post_edited_copy():
    assert rows(cemt.read(CASES / "pair-mt.xlf", references=[CASES / "pair-pe.xlf"])) == [LID]


def test_pairs_go_by_file_and_id_and_not_by_order(write, caplog):
    machine = xliff(
        a=[(1, "Open", "A"), (2, "Shut", "B"), (3, "Old", "C"), (4, "New", ""), (5, "Draft", "E")],
        b=[(1, "Open", "F"), (2, "Known", "G", 'state-qualifier="exact-match"')],
    )
    edited = xliff(
        b=[(2, "Known", "g"), (1, "Open", "f")],
        a=[(5, "Draft", "E", 'state="new"'), (4, "New", "d"), (3, "Changed", "c"), (2, "Shut", "b"), (1, "Open", "a")],
    )
    segments = cemt.read(write("mt.xlf", machine), references=[write("pe.xlf", edited)])
    assert rows(segments) == [("Open", "A", "a"), ("Shut", "B", "b"), ("Open", "F", "f")]
    assert "(not in the post-edited copy: 1, no MT: 1, never confirmed: 1, a memory match: 1)" in caplog.text


@pytest.mark.parametrize("suffix", ["", "-edited"])
def test_folders_are_paired_by_name_or_else_by_content(write, tmp_path, suffix):
    for language in ("de", "nl"):
        write(f"mt/{language}.xlf", xliff(language, a=[(1, "Open", f"{language} MT")]))
        write(f"pe/{language}{suffix}.xlf", xliff(language, a=[(1, "Open", f"{language} edit")]))
    write("mt/fr.xlf", xliff("fr", a=[(1, "Open", "not edited yet")]))
    expected = [("Open", "de MT", "de edit"), ("Open", "nl MT", "nl edit")]
    assert rows(cemt.read(tmp_path / "mt", references=[tmp_path / "pe"])) == expected
    for train, files in [("mt", FilesConfig(references=["pe"])), ("", FilesConfig("mt", references=["pe"]))]:
        config = DataConfig(train=str(tmp_path / train), files=files)
        assert rows(segment for _, segment in own_files.splits(config)) == expected
        assert len(own_files.files(config)) == 5


def test_a_folder_trains_although_one_file_has_no_post_edits(write, tmp_path, caplog):
    for name in ("post-edited.mqxliff", "unedited.xlf"):
        write(name, (CASES / name).read_bytes())
    assert rows(segment for _, segment in own_files.splits(DataConfig(train=str(tmp_path)))) == [LID]
    assert "unedited.xlf: 1 of 1 segments are left out" in caplog.text


def test_po_files_are_paired_by_context_and_source(write):
    messages = ['msgctxt "door"\nmsgid "Open"\nmsgstr "Offen"\n', 'msgid "Open"\nmsgstr "Öffnen"\n']
    machine = write("mt.po", "\n".join(messages))
    edited = write("pe.po", re.sub('(ffn?en)"', r'\1!"', "\n".join(messages[::-1])))
    assert rows(cemt.read(machine, references=[edited])) == [("Open", "Offen", "Offen!"), ("Open", "Öffnen", "Öffnen!")]


def test_documents_are_never_read_as_lines(write):
    with pytest.raises(cemt.InputError, match="only references, to files of their kind"):
        cemt.read(write("mt.txt", "a\n"), "text", references=[CASES / "pair-pe.xlf"])
    with pytest.raises(cemt.InputError, match="both a machine translation and its post-edited copy"):
        cemt.read(CASES / "pair-mt.xlf", references=[CASES])
