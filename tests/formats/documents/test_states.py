"""Verdicts as states, in each tool's own way."""

import re
from itertools import cycle
from pathlib import Path

import pytest
from lxml import etree

import cemt
from cemt.formats.documents.notes import Note
from cemt.formats.documents.xliff import with_verdicts

CASES = Path(__file__).parents[1] / "cases" / "documents"
ACCEPT, REVIEW = Note(True, 0.9), Note(False, 0.1, ["b"], ["number"], ["a"], ["It has <1> & not 2."])

V1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:q="MQXliff" m:level="2"
 xmlns:m="http://www.memsource.com/mxlf/2.0" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">
<file original="a" source-language="en" datatype="plaintext"><body>
<trans-unit id="1"{}><source>a</source>{}</trans-unit></body></file></xliff>"""
MARK = '<mrk mtype="seg" mid="1">b</mrk>'
DIALECTS = {
    "trados": V1.format(
        "", f'<seg-source>{MARK}</seg-source><target>{MARK}</target><sdl:seg-defs><sdl:seg id="1"@/></sdl:seg-defs>'
    ),
    "memoq": V1.format(' q:percent="0"@', "<target>b</target>"),
    "phrase": V1.format("@", "<target>b</target>"),
    "1.2": V1.format("", '<target@>b</target><alt-trans origin="MT"><target>b</target></alt-trans>'),
    "2.0": """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">
<file id="f"><unit id="1"><segment@><source>a</source><target>b</target></segment></unit></file></xliff>""",
}
STATES = [  # the dialect; its attributes before, after accept and after review (None: as before)
    ("trados", "", 'conf="Translated"', 'conf="Draft"'),
    ("trados", "conf = 'Draft' origin='mt'", "conf = \"Translated\" origin='mt'", None),
    ("trados", 'conf="Translated"', None, None),
    ("trados", 'conf="ApprovedSignOff"', None, None),
    ("trados", 'conf="RejectedTranslation"', None, None),
    ("memoq", 'q:status="MachineTranslated"', 'q:status="ManuallyConfirmed"', None),
    ("memoq", "", 'q:status="ManuallyConfirmed"', 'q:status="PreTranslated"'),
    ("memoq", 'q:status="Reviewer1Confirmed"', None, None),
    ("memoq", 'q:status="Proofread"', None, None),
    ("memoq", 'q:status="Rejected"', None, None),
    ("phrase", 'm:confirmed="0"', 'm:confirmed="2"', None),
    ("phrase", 'm:confirmed="1"', 'm:confirmed="2"', None),
    ("phrase", 'm:confirmed="2"', None, None),
    ("phrase", 'm:confirmed="3"', None, None),
    ("1.2", "", 'state="translated"', 'state="needs-review-translation"'),
    ("1.2", 'state="new"', 'state="translated"', 'state="needs-review-translation"'),
    ("1.2", 'state="needs-review-l10n"', 'state="translated"', None),
    ("1.2", 'state="translated"', None, None),
    ("1.2", 'state="signed-off"', None, None),
    ("1.2", 'state="x-ours"', None, None),
    ("1.2", 'state="new" state-qualifier="rejected-grammar"', None, None),
    (
        "1.2",
        'state="translated" state-qualifier="leveraged-mt"',
        None,
        'state="needs-review-translation" state-qualifier="leveraged-mt"',
    ),
    ("2.0", "", 'state="translated" subState="cemt:accept"', 'state="initial" subState="cemt:review"'),
    ("2.0", 'state="initial" subState="x:mt"', 'state="translated" subState="cemt:accept"', None),
    ("2.0", 'state="reviewed"', None, None),
]


def document(dialect, attributes):
    return DIALECTS[dialect].replace("@", attributes and f" {attributes}")


def without_notes(xliff):
    return re.sub(r"<notes>.*</notes>|<note .*</note>", "", xliff)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("dialect", "before", "accepted", "doubted"), STATES)
def test_states_are_set_but_a_persons_is_never_lowered(dialect, before, accepted, doubted, encoding):
    original = document(dialect, before)
    for verdict, after in ((ACCEPT, accepted), (REVIEW, doubted)):
        marked = with_verdicts(original.encode(encoding), [verdict], set_state=True)
        assert without_notes(marked.decode(encoding)) == document(dialect, after or before)
        assert with_verdicts(marked, [verdict], set_state=True) == marked
        assert without_notes(with_verdicts(original.encode(), [verdict]).decode()) == original


def test_a_note_has_the_findings():
    note = etree.fromstring(with_verdicts(document("1.2", "").encode(), [REVIEW])).find(".//{*}note")
    assert note.text == 'review; confidence 0.100; number; doubtful: "b"; perhaps left out: "a"; It has <1> & not 2.'


def test_a_confirmed_segment_that_needs_review_is_pointed_out(caplog):
    with_verdicts(document("trados", 'conf="Translated"').encode(), [REVIEW], set_state=True)
    assert "1 of the segments to review are confirmed" in caplog.text


def test_segments_that_share_a_state_are_accepted_together():
    marks = MARK + MARK.replace('"1"', '"2"')
    original = V1.format("", f"<seg-source>{marks}</seg-source><target>{marks}</target>").encode()
    assert b'state="needs-review-translation"' in with_verdicts(original, [ACCEPT, REVIEW], set_state=True)
    assert b'state="translated"' in with_verdicts(original, [ACCEPT, ACCEPT], set_state=True)


def test_what_cemt_confirmed_never_passes_for_a_post_edit(write):
    marked = with_verdicts(document("1.2", "").encode(), [ACCEPT], set_state=True)
    for each in (marked, with_verdicts(marked, [REVIEW])):
        with pytest.raises(cemt.InputError, match="confirmed by cemt alone: 1"):
            list(cemt.read(write("a.xlf", each), "xliff_edits"))
    edited = write("a.xlf", marked.replace(b'"translated">b', b'"translated">c'))
    assert [segment.references for segment in cemt.read(edited, "xliff_edits")] == [["c"]]


def test_what_is_written_is_as_valid_as_what_was_read(shared, write):
    schemas = [etree.parse(path) for path in (shared / "xliff-schemas").glob("xliff-core-*.xsd")]
    for wildcard in (each for schema in schemas for each in schema.iterfind(".//*[@processContents='strict']")):
        wildcard.set("processContents", "lax")  # the tools' own schemas are not at hand
    schemas = [etree.XMLSchema(schema) for schema in schemas]

    def is_valid(xliff):
        return any(schema.validate(etree.fromstring(xliff)) for schema in schemas)

    own = [document(dialect, before).encode() for dialect, before, *_ in STATES]
    own.append(document("2.0", "").replace("<segment", "<notes><note>theirs</note></notes><segment").encode())
    cases = [path.read_bytes() for path in CASES.iterdir() if path.suffix.endswith(("xlf", "xliff"))]
    assert all(map(is_valid, own)) and sum(map(is_valid, cases)) >= 15
    for original in filter(is_valid, own + cases):
        segments = list(cemt.read(write("a.xlf", original)))
        for order in ([ACCEPT, REVIEW], [REVIEW, ACCEPT]):
            original = with_verdicts(original, [v for v, _ in zip(cycle(order), segments)], set_state=True)
            assert is_valid(original)
            assert [s.hypotheses for s in cemt.read(write("a.xlf", original))] == [s.hypotheses for s in segments]
    assert not is_valid(document("2.0", 'state="review"').encode())


def test_phrase_confirms_step_by_step(write):
    path = CASES / "phrase-step.mxliff"
    assert [segment.meta for segment in cemt.read(path, leave_out=["confirmed"])] == [{"state": "confirmed in step 1"}]
    first_step = write("a.mxliff", path.read_bytes().replace(b'm:level="2"', b'm:level="1"'))
    assert list(cemt.read(first_step, leave_out=["confirmed"])) == []
