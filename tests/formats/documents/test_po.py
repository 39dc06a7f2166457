"""gettext's PO files, in and out."""

import io
from pathlib import Path

import pytest
from babel.messages.pofile import read_po

import cemt
from cemt.formats.documents.notes import Note
from cemt.formats.documents.po import with_verdicts

PO = r"""# A licence.
msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Language: de_AT\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

# theirs
#: app.c:7
#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] "Eine Datei"
msgstr[1] "%d Dateien"

msgctxt "door"
msgid ""
"Say \"open\"\n"
msgstr "Sag „öffne“\n"
#, fuzzy, no-wrap
msgid "Close"
msgstr "Schließen"

#, fuzzy
#| msgid "Save"
msgid "Save all"
msgstr "Sichern"

#~ msgid "Gone"
#~ msgstr "Weg"

msgid "New"
msgstr ""
# the end
"""
ROWS = [
    ("1/0", None, "One file", "Eine Datei"),
    ("1/1", None, "%d files", "%d Dateien"),
    ("2", "door", 'Say "open"\n', "Sag „öffne“\n"),
    ("3", None, "Close", "Schließen"),
    ("4", None, "Save all", "Sichern"),
    ("5", None, "New", ""),
]
ACCEPT, REVIEW = Note(True, 0.9), Note(False, 0.1, ["a\nb"], ["number"], findings=["It lacks 你."])
SAVED = {
    "clean": PO.encode(),
    "windows": PO.replace("\n", "\r\n").encode("utf-8-sig"),
    "declared": PO.replace("UTF-8", "CP1252").encode("cp1252"),
    "template": PO.replace("UTF-8", "CHARSET").replace("(n != 1)", "EXPRESSION").encode(),
    "tight": PO.replace('msgstr "', 'msgstr"').replace("\n\n", "\n").rstrip().encode(),
}


def rows(path, **settings):
    return [(s.id, s.key, s.source, s.hypotheses[0].text) for s in cemt.read(path, **settings)]


def fuzzy(po):
    return [message.id for message in read_po(io.BytesIO(po)) if message.id and message.fuzzy]


@pytest.mark.parametrize("saved", SAVED)
def test_each_plural_form_is_a_segment(write, saved):
    assert rows(write("de.po", SAVED[saved])) == ROWS


def test_the_header_gives_the_target_language_and_the_user_the_source(write):
    assert next(cemt.read(write("de.po", PO))).languages == ("und", "de-AT")
    assert next(cemt.read(write("de.po", PO), languages=["en", "de"])).languages == ("en", "de-AT")


@pytest.mark.parametrize(
    ("expression", "singular", "sources"),
    [
        ("0", "%d file", ["%d files"]),
        ("n==0 ? 0 : n==1 ? 1 : 2", "One file", ["%d files", "One file", "%d files"]),
        ("n%10==1 && n%100!=11 ? 0 : 1", "One file", ["%d files", "%d files"]),
        ("n%10==1 && n%100!=11 ? 0 : 1", "%d file", ["%d file", "%d files"]),
    ],
)
def test_a_plural_form_gets_the_source_that_it_translates(write, expression, singular, sources):
    header = f'msgid ""\nmsgstr "Plural-Forms: nplurals={len(sources)}; plural={expression};\\n"\n'
    forms = "".join(f'msgstr[{form}] "x"\n' for form in range(len(sources)))
    path = write("a.po", f'{header}msgid "{singular}"\nmsgid_plural "%d files"\n{forms}')
    assert [segment.source for segment in cemt.read(path)] == sources


def test_only_a_line_feed_ends_a_line(write):
    assert rows(write("a.po", 'msgid "a\u2028b"\nmsgstr "c\x85d"\n')) == [("1", None, "a\u2028b", "c\x85d")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('msgid "a"\nmsgstr "cut sho', "line 2: not PO"),
        ('msgid "a"\nmsgstr "b"\n\nmsgid "c"\n', "line 4: a message needs"),
        ('msgstr "b"\n', "line 1: a message needs"),
        ('msgid "a"\nmsgstr "say "b""\n', "line 2: not PO"),
        ('# a\rmsgid "a"\rmsgstr "b"\r', "CR alone"),
        ("<xliff/>", "line 1: not PO"),
        ('msgid "é"\nmsgstr "é"\n'.encode("cp1252"), "line 1: not .*--encoding"),
    ],
)
def test_faults(write, content, cause):
    with pytest.raises(cemt.InputError, match=cause):
        rows(write("a.po", content))


def test_a_message_to_review_is_fuzzy_and_has_its_findings():
    marked = with_verdicts(PO.encode(), [ACCEPT, REVIEW, REVIEW, ACCEPT, ACCEPT, REVIEW], "de.po", set_state=True)
    assert fuzzy(marked) == [("One file", "%d files"), 'Say "open"\n', "Save all"]
    first = read_po(io.BytesIO(marked))["One file"]
    assert b"#, fuzzy, c-format\n" in marked
    assert first.user_comments == [
        "cemt: form 0: accept; confidence 0.900",
        'cemt: form 1: review; confidence 0.100; number; doubtful: "a b"; It lacks 你.',
        "theirs",
    ]


def test_set_state_clears_fuzzy_but_not_on_a_translation_of_another_source():
    marked = with_verdicts(PO.encode(), [ACCEPT] * 6, "de.po", set_state=True)
    assert fuzzy(marked) == ["Save all"]
    assert b"confirmed by cemt\n#, no-wrap\n" in marked


@pytest.mark.parametrize("saved", SAVED)
def test_every_other_line_stays_and_new_verdicts_replace_old_ones(write, saved):
    marked = with_verdicts(SAVED[saved], [ACCEPT] * 6, "de.po")
    assert b"\n".join(line for line in marked.split(b"\n") if not line.startswith(b"# cemt: ")) == SAVED[saved]
    again = with_verdicts(marked, [REVIEW] * 6, "de.po")
    assert again == with_verdicts(SAVED[saved], [REVIEW] * 6, "de.po")
    assert rows(write("de.po", again)) == ROWS


def test_characters_that_the_encoding_lacks_are_spelt_out(caplog):
    assert rb"It lacks \u4f60." in with_verdicts(SAVED["declared"], [REVIEW] * 6, "de.po")
    assert "characters that cp1252 lacks" in caplog.text


def test_a_file_that_its_encoding_would_change_is_refused():
    po = b'msgid "a"\nmsgstr "\x87\x90"\n'  # one of two codes for one character
    with pytest.raises(cemt.InputError, match="would change it"):
        with_verdicts(po, [ACCEPT], "ja.po", encoding="cp932")


def test_a_segment_has_its_note_format_and_plural_form(write):
    singular, plural = cemt.read(Path(__file__).parents[1] / "cases" / "documents" / "valid-plural.po")
    assert (singular.plural.counts, plural.plural.counts) == ([1], [0, 2, 3, 4, 5])
    assert (singular.plural.source, singular.string_formats) == ("%d files were deleted.", ["c-format"])
    po = 'msgid ""\nmsgstr "Language: sr@latin\\n"\n# theirs\n#. A verb,\n#. not a noun\nmsgid "File"\nmsgstr "x"\n'
    (segment,) = cemt.read(write("sr.po", po))
    assert (segment.note, segment.languages[1], segment.has_own_id) == ("A verb,\nnot a noun", "sr@latin", False)
