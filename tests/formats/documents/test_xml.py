"""TMX and XLIFF."""

import re
from xml.etree import ElementTree

import pytest

from cemt.errors import InputError
from cemt.formats.documents.notes import Note
from cemt.formats.documents.xliff import with_verdicts
from cemt.formats.reading import read

XLIFF_1 = """\
<?xml version='1.0' encoding='UTF-8'?>
<!-- kept -->
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:t="urn:tool">
 <file original='a.html' source-language="en" datatype="html"><body>
  <trans-unit id="save"  t:x='1'>
   <source>Press <g id="1">Save</g><x id="2" ctype="lb"/>&amp; go</source>
   <target>Drücke <bpt id="1">&lt;b></bpt>Sichern<ept id="1">&lt;/b></ept>
     <![CDATA[& los]]></target>
   <note>theirs</note>
   <alt-trans origin="tm"><source>Press Load</source><target>Drücke Laden</target></alt-trans>
   <alt-trans origin="MT"><target>Presse Sichern</target></alt-trans>
   <t:info/>
  </trans-unit>
  <group translate="no"><trans-unit id="code"><source>x=1</source></trans-unit></group>
  <trans-unit id="two"><source>One. Two.</source>
   <seg-source><g id="1"><mrk mtype="seg" mid="a">One.</mrk></g> <mrk mtype="seg" mid="b">Two.</mrk></seg-source>
   <target><g id="1"><mrk mtype="seg" mid="a">Eins.</mrk></g> <mrk mtype="seg" mid="b">Zw&#101;i.</mrk></target>
  </trans-unit>
  <trans-unit id="new"><source>New</source><target/></trans-unit>
 </body></file>
</xliff>
"""
XLIFF_2 = """\
<?xml version="1.0" encoding="UTF-8"?>
<x:xliff version="2.0" srcLang="en" trgLang="de" xmlns:x="urn:oasis:names:tc:xliff:document:2.0"
    xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0">
 <x:file id="f">
  <x:unit id="save">
   <mtc:matches>
    <mtc:match ref="#s" type="mt">
     <x:source>Press Save &amp; go</x:source><x:target>Presse Sichern</x:target></mtc:match>
   </mtc:matches>
   <x:originalData><x:data id="d">&lt;br/></x:data></x:originalData>
   <x:segment id="s">
    <x:source>Press <x:pc id="1">Save</x:pc> &amp; go</x:source>
    <x:target>Drücke <x:pc id="1">Sichern</x:pc><x:ph id="2" type="fmt" subType="xlf:lb"/>&amp; los</x:target>
   </x:segment>
  </x:unit>
  <x:unit id="code" translate="no"><x:segment><x:source>x=1</x:source></x:segment></x:unit>
  <x:unit id="two">
   <x:notes>
    <x:note>theirs</x:note>
   </x:notes>
   <x:segment id="a"><x:source>One.</x:source><x:target>Eins.</x:target></x:segment>
   <x:ignorable><x:source> </x:source></x:ignorable>
   <x:segment id="b"><x:source>Two.</x:source><x:target>Zwei.</x:target></x:segment>
  </x:unit>
  <x:unit id="new"><x:segment><x:source>New</x:source></x:segment></x:unit>
 </x:file>
</x:xliff>
"""
VERDICTS = [Note(False, 0.25, ["Drücke", "<&你>"]), Note(True, 0.9), Note(True, 0.8), Note(False, None)]

both_versions = pytest.mark.parametrize("xliff", [XLIFF_1, XLIFF_2], ids=["1.2", "2.0"])


def texts(segments):
    return [(s.id, s.source, s.hypotheses[0].text, *s.references) for s in segments]


@both_versions
def test_xliff_segments_are_read_without_inline_codes(write, xliff):
    assert texts(read(write("a.xlf", xliff))) == [
        ("save", "Press Save & go", "Drücke Sichern & los"),
        ("two/a", "One.", "Eins."),
        ("two/b", "Two.", "Zwei."),
        ("new", "New", ""),
    ]


@both_versions
def test_the_target_is_the_post_edit_of_the_machines_proposal(write, xliff, caplog):
    segments = read(write("a.xlf", xliff), "xliff_edits")
    assert texts(segments) == [("save", "Press Save & go", "Presse Sichern", "Drücke Sichern & los")]
    assert "3 of 4 segments" in caplog.text


def test_memory_matches_are_not_machine_proposals(write):
    with pytest.raises(InputError, match="no post-edits"):
        list(read(write("a.xlf", XLIFF_1.replace('origin="MT"', 'origin="TM"')), "xliff_edits"))


@both_versions
@pytest.mark.parametrize(("encoding", "newline"), [("UTF-8", "\n"), ("UTF-16", "\r\n"), ("ISO-8859-1", "\n")])
def test_xliff_comes_back_the_same_but_for_the_verdicts(xliff, encoding, newline):
    original = xliff.replace("UTF-8", encoding).replace("\n", newline)
    marked = with_verdicts(original.encode(encoding), VERDICTS)
    ours = r'\s*<(x:)?note \w+="cemt"[^>]*>[^<]*</(x:)?note>'
    assert re.sub(r"\s*<x:notes></x:notes>", "", re.sub(ours, "", marked.decode(encoding))) == original
    assert [note.text for note in ElementTree.fromstring(marked).iter() if "cemt" in note.attrib.values()] == [
        'review; confidence 0.250; doubtful: "Drücke", "<&你>"',
        "segment a: accept; confidence 0.900",
        "segment b: accept; confidence 0.800",
        "review",
    ]


@pytest.mark.parametrize(
    ("xliff", "order"),
    [
        (XLIFF_1, ["source", "target", "note", "note", "alt-trans", "alt-trans", "info"]),
        (XLIFF_2, ["matches", "notes", "originalData", "segment"]),
    ],
    ids=["1.2", "2.0"],
)
def test_notes_stand_where_the_schema_wants_them(xliff, order):
    unit = ElementTree.fromstring(with_verdicts(xliff.encode(), VERDICTS)).find(".//*[@id='save']")
    assert [child.tag.partition("}")[2] for child in unit] == order


@both_versions
def test_new_verdicts_replace_old_ones(xliff):
    earlier = with_verdicts(xliff.encode(), VERDICTS[::-1])
    assert with_verdicts(earlier, VERDICTS) == with_verdicts(xliff.encode(), VERDICTS) != earlier


def test_there_is_one_verdict_a_segment():
    with pytest.raises(InputError, match="4 segments, but there are 3 verdicts"):
        with_verdicts(XLIFF_1.encode(), VERDICTS[:3])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (XLIFF_1[:400], r"line \d+: malformed XML"),
        ("<html/>", "expected <xliff>, but the document is a <html>"),
        ('<xliff><trans-unit id="1"/></xliff>', "without a <source>"),
        ('<!DOCTYPE xliff [<!ENTITY a "aaaa">]><xliff>&a;</xliff>', "the entity 'a' is not read"),
        ('<!DOCTYPE xliff SYSTEM "absent.dtd"><xliff>&nbsp;</xliff>', "the entity 'nbsp' is not read"),
        ('<?xml version="1.0" encoding="Shift_JIS"?><xliff/>', "save it as UTF-8"),
        ("<xliff>" + "<group>" * 300, "nested more than"),
    ],
    ids=["truncated", "html", "no source", "entity", "outside entity", "encoding", "depth"],
)
def test_xml_faults(write, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read(write("a.xlf", content)))


def memory(*units):
    body = "".join(
        "<tu>" + "".join(f'<tuv xml:lang="{key}"><seg>{text}</seg></tuv>' for key, text in unit.items()) + "</tu>\n"
        for unit in units
    )
    return f'<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx version="1.4"><header srclang="en"/><body>{body}</body></tmx>'


def test_tmx_takes_its_direction_from_the_header(write, caplog):
    unit = {"de-DE": 'Ein <hi>Bild</hi><ph>&lt;img alt="<sub>Hund</sub>"></ph>', "EN-US": "A <ph>{0}</ph>picture"}
    assert texts(read(write("a.tmx", memory({"EN-US": "alone"}, unit)))) == [("0", "A picture", "Ein Bild Hund ")]
    assert "1 of 2 units" in caplog.text


def test_tmx_with_more_languages_needs_a_choice(write):
    path = write("a.tmx", memory({"en": "yes", "de": "ja", "fr-FR": "oui"}))
    assert texts(read(path, languages=["fr", "de"])) == [("0", "oui", "ja")]
    for languages in ([], ["en", "es"]):
        with pytest.raises(InputError, match=r"has de, en, fr-fr; .*--languages"):
            list(read(path, languages=languages))
