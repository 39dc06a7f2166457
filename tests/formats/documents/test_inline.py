"""What XLIFF and TMX say about a segment: its codes, limits, names and origin."""

import random
from pathlib import Path

import pytest

import cemt
from cemt.checks import Checker

CASES = Path(__file__).parents[1] / "cases" / "documents"
NAMESPACES = (
    'xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:q="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0"'
    ' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
)


def case(name, **settings):
    return list(cemt.read(CASES / name, **settings))


def texts(segments):
    return [(s.source, s.hypotheses[0].text) for s in segments]


def shown(text, codes):
    """The text with each code in its place, as [1], [1> or <1]."""
    for code in reversed(codes or []):
        mark = {"standalone": "[{}]", "open": "[{}>", "close": "<{}]"}[code.kind].format(code.id)
        text = text[: code.position] + mark + text[code.position :]
    return text


def both(segment):
    return shown(segment.source, segment.source_codes), shown(segment.hypotheses[0].text, segment.hypotheses[0].codes)


def flags(segment):
    return [finding.flag for finding in Checker()(segment)]


@pytest.fixture
def read_1_2(write):
    def read(units, header="", **settings):
        xliff = f'<xliff {NAMESPACES}><file original="a"><header>{header}</header><body>{units}</body></file></xliff>'
        return list(cemt.read(write("a.xlf", xliff), **settings))

    return read


@pytest.fixture
def read_2(write):
    def read(content):
        namespaces = (
            'xmlns="urn:oasis:names:tc:xliff:document:2.0" xmlns:s="urn:oasis:names:tc:xliff:sizerestriction:2.0"'
        )
        return list(
            cemt.read(write("a.xlf", f'<xliff {namespaces} srcLang="en"><file id="f">{content}</file></xliff>'))
        )

    return read


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tracked-deletion.mqxliff", [("Close the lid.", "Deckel schließen.")]),
        ("tab-and-break.mqxliff", [("Name Price", "Name Preis Menge")]),
        ("code-point.xlf", [("first second", "erste zweite")]),
        ("translate-override.xlf", [("Close the lid.", "Öffne den Hund."), ("Acme Turbo", "Acme Turbo")]),
        ("header-region.tmx", [("Yes.", "Ja.")]),
        ("xliff-as.xml", [("a", "b")]),
        ("de.po", [("%s sent a file.", "%d hat eine Datei gesendet.")]),
    ],
)
def test_the_text_is_what_a_translator_sees(name, expected):
    assert texts(case(name)) == expected


def test_lost_tags_and_long_translations_are_flagged():
    segments = {segment.id: segment for segment in case("lost-tag.xlf")}
    assert [name for name, segment in segments.items() if flags(segment)] == ["lost", "only-tag", "too-long"]
    assert segments["glued"].source == "The city has two universities."


def test_a_protected_name_is_no_copy():
    name = case("translate-override.xlf")[1]
    assert (name.protected, flags(name)) == (["Acme Turbo"], [])


def test_phrase_writes_its_codes_as_text(read_1_2):
    assert both(*case("text-tags.mxliff")) == ("Press [1]and [b>wait<b].", "[1]drücken und [b>warten<b].")
    marks = '<m:tunit-metadata><m:mark id="1"><m:content>&lt;w:tab/></m:content></m:mark></m:tunit-metadata>'
    unit = f'<trans-unit id="1" {{}}><source>a.{{{{j}}}}B:{{{{1}}}}(c)</source>{marks}</trans-unit>'
    assert both(*read_1_2(unit.format('m:confirmed="0"')))[0] == "a. B:[1] (c)"
    assert both(*read_1_2(unit.format("")))[0] == "a.{j}B:{1}(c)"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('un<g id="1">believ</g>able', "un[1>believ<1]able"),
        ('<bpt id="1" rid="r">&lt;td></bpt>a<ept id="2" rid="r">&lt;/td></ept>b', "[1>a<1] b"),
        ('<bx id="1"/>a<ex id="1"/><it id="2" pos="open"/>b', "[1>a<1][2>b"),
        ('Stop.<x id="1"/>Go<x id="2"/>.', "Stop.[1] Go[2]."),
        ('城市<x id="1"/>大学', "城市[1]大学"),
        ('हिंदी<x id="1"/>भाषा', "हिंदी[1] भाषा"),
        ('Schnell<ph id="1">&amp;shy;</ph>zug', "Schnell[1]zug"),
        (' a <x id="1"/> b <x id="2"/> ', "a [1]b[2]"),
        ('a<mrk mtype="x-sdl-deleted">b<x id="1"/></mrk><mrk mtype="x-sdl-added">c</mrk>', "ac"),
    ],
)
def test_a_code_parts_words_only_where_they_are_two(read_1_2, source, expected):
    assert both(*read_1_2(f'<trans-unit id="1"><source>{source}</source></trans-unit>'))[0] == expected


def test_codes_lie_in_order_within_any_text(read_1_2):
    rng, parts = random.Random(0), ["a", " ", "\n  ", "é.", '<x id="1"/>', '<x id="2" ctype="lb"/>', '<g id="3"> b</g>']
    sources = ["".join(rng.choices(parts, k=rng.randint(0, 8))) for _ in range(300)]
    segments = read_1_2("".join(f'<trans-unit id="1"><source>{source}</source></trans-unit>' for source in sources))
    for source, segment in zip(sources, segments, strict=True):
        positions = [code.position for code in segment.source_codes or []]
        assert len(positions) == source.count("<x") + 2 * source.count("<g")
        assert [0, *positions, len(segment.source)] == sorted([0, *positions, len(segment.source)])
        assert segment.source == " ".join(segment.source.split())
        assert sum(map(segment.source.count, "abé")) == sum(map(source.replace('"lb"', "").count, "abé"))


def test_codes_that_each_side_numbers_for_itself_are_matched_by_content(read_1_2):
    bold = '<bpt id="{0}" ctype="bold">{{}}</bpt>x<ept id="{0}">{{}}</ept>'
    source, target = f'<ph id="1">%s</ph> {bold.format(2)}', f'{bold.format(1)} <ph id="2">%s</ph>'
    (segment,) = read_1_2(f'<trans-unit id="1"><source>{source}</source><target>{target}</target></trans-unit>')
    assert both(segment) == ("[1][2>x<2]", "[2>x<2][1]")


def test_trados_defines_its_codes_in_the_header(read_1_2):
    header = '<sdl:tag-defs><sdl:tag id="7"><sdl:ph name="br">&lt;br/></sdl:ph></sdl:tag></sdl:tag-defs>'
    text = '(a)<x id="7"/>(b) <x id="locked{0}" xid="lockTU_{0}"/>'
    unit = f'<trans-unit id="1"><source>{text.format(1)}</source><target>{text.format(2)}</target></trans-unit>'
    (segment,) = read_1_2(unit, header)
    assert both(segment) == ("(a)[7] (b)[locked1]",) * 2
    assert segment.source_codes[0].text == "<br/>"


def test_xliff_2_has_original_data_marks_and_size_limits(read_2):
    unit = """<unit id="1" name="menu.open" s:sizeRestriction="5,20">
      <originalData><data id="d">{count}</data><data id="b">&lt;b></data></originalData>
      <segment><source><pc id="1" dataRefStart="b">Open</pc> <ph id="2" dataRef="d"/> <sc id="3"/>in<ec startRef="3"/>
        <sm id="m" translate="no"/>Acme Turbo<em startRef="m"/> now</source>
      <target><ph id="2" dataRef="d"/>a <ph id="9" copyOf="2"/></target></segment></unit>"""
    (segment,) = read_2(f'<s:profiles generalProfile="xliff:codepoints"/>{unit}')
    assert both(segment) == ("[1>Open<1] [2][3>in<3] Acme Turbo now", "[2]a")
    assert [code.text for code in segment.source_codes[:3]] == ["<b>", "", "{count}"]
    assert (segment.protected, segment.max_length, segment.key) == (["Acme Turbo"], 20, "menu.open")
    assert segment.languages == ("en", "und")
    assert read_2(unit)[0].max_length is None


@pytest.mark.parametrize(
    ("attributes", "limit"),
    [
        ('maxwidth="9" size-unit="char"', 9),
        ('maxwidth="9"', None),
        ('q:maxlengthchars="9"', 9),
        ('q:maxlengthchars="-1"', None),
        ('maxwidth="0" size-unit="char"', None),
    ],
)
def test_only_a_limit_in_characters_is_a_length(read_1_2, attributes, limit):
    assert read_1_2(f'<trans-unit id="1" {attributes}><source>a</source></trans-unit>')[0].max_length == limit


def test_the_key_is_the_users_own_name(read_1_2):
    unit = '<trans-unit id="1" {}><source>a</source></trans-unit>'
    context = '<context-group><context context-type="x-key">b</context></context-group>'
    units = unit.format('resname="a"') + f"<group>{context}{unit.format('')}</group><group>{unit.format('')}</group>"
    assert [segment.key for segment in read_1_2(units)] == ["a", "b", None]


def test_each_segment_has_its_file_and_that_files_languages():
    expected = [("a", "1", ("en", "de")), ("b", "1", ("en", "nl"))]
    assert [(s.file, s.id, s.languages) for s in case("two-files.xlf")] == expected
    assert {segment.languages for segment in case("arabic.xlf")} == {("en", "ar")}


def test_locked_segments_are_left_out_and_counted(caplog):
    assert [(s.id, s.meta["origin"]) for s in case("locked.mxliff")] == [("t:1", "mt"), ("t:2", "mt")]
    assert case("locked.sdlxliff") == []
    assert "1 of 3 segments are left out (locked: 1)" in caplog.text
    assert "1 of 1 segments are left out (locked: 1)" in caplog.text


def test_structure_is_not_counted_as_left_out(read_1_2, caplog):
    units = """<trans-unit id="1" translate="no"><source><x id="1"/></source></trans-unit>
      <trans-unit id="2" translate="no"><source>x=1</source></trans-unit>
      <trans-unit id="3" translate="no" q:locked="locked"><source>a</source></trans-unit>"""
    assert read_1_2(units) == []
    assert "2 of 2 segments are left out (not to be translated: 1, locked: 1)" in caplog.text


@pytest.mark.parametrize(
    ("name", "meta"),
    [
        ("locked.sdlxliff", {"origin": "tm", "match": 100, "state": "ApprovedSignOff"}),
        ("locked.mxliff", {"origin": "tm", "match": 101, "state": "confirmed"}),
    ],
)
def test_origin_and_match_rate_reach_meta(write, caplog, name, meta):
    path = write(name, (CASES / name).read_bytes().replace(b'locked="true"', b'locked="false"'))
    first, *others = cemt.read(path)
    assert first.meta == meta
    for choice, reason in (("confirmed", "confirmed: 1"), ("matches", "an exact memory match: 1")):
        assert list(cemt.read(path, leave_out=[choice])) == others
        assert reason in caplog.text


def test_one_of_a_trados_units_segments_may_be_locked(read_1_2):
    marks = '<mrk mtype="seg" mid="1_x0020_a">a</mrk> <mrk mtype="seg" mid="1_x0020_b">b</mrk>'
    states = '<sdl:seg id="1 a" locked="true"/><sdl:seg id="1 b" conf="Draft" origin="nmt" percent="0"/>'
    unit = f"<source>a b</source><seg-source>{marks}</seg-source><sdl:seg-defs>{states}</sdl:seg-defs>"
    (segment,) = read_1_2(f'<trans-unit id="u">{unit}</trans-unit>')
    assert (segment.source, segment.meta) == ("b", {"origin": "mt", "state": "Draft"})


def tmx(*variants):
    body = "".join(f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>' for language, text in variants)
    return f'<tmx version="1.4"><header srclang="en"/><body><tu tuid="7">{body}</tu></body></tmx>'


@pytest.mark.parametrize(("one", "other"), [("de", "de"), ("de-DE", "de-AT")])
def test_each_variant_in_a_tmx_unit_is_a_segment(write, caplog, one, other):
    path = write("a.tmx", tmx(("en", "January"), (one, "Januar"), (other, "Jänner"), (one, "Januar")))
    segments = list(cemt.read(path, languages=["en", "de"]))
    assert [segment.id for segment in segments] == ["7/1", "7/2"]
    assert {(s.hypotheses[0].text, s.languages[1]) for s in segments} == {("Januar", one), ("Jänner", other)}
    assert "1 of 1 units have several variants" in caplog.text


def test_tmx_codes_need_no_ids(write):
    source = '<ph>{0}</ph> <bpt i="1">&lt;b></bpt>of<ept i="1">&lt;/b></ept> <ph>{1}</ph>'
    target = '<ph>{1}</ph> <bpt i="5">&lt;b></bpt>von<ept i="5">&lt;/b></ept> <ph>{0}</ph>'
    (segment,) = cemt.read(write("a.tmx", tmx(("en", source), ("de", target))))
    assert both(segment) == ("[#1] [1>of<1] [#2]", "[#2] [1>von<1] [#1]")


def test_a_memory_saved_as_xml_is_told_its_format(write):
    with pytest.raises(cemt.InputError, match="--format tmx"):
        list(cemt.read(write("a.xml", tmx())))


def test_codes_know_the_spaces_that_the_file_has_beside_them():
    spaces = {
        s.id: [(code.space_before, code.space_after) for code in s.hypotheses[0].codes]
        for s in case("spaces-beside-tags.xlf")
    }
    assert spaces["both"] == spaces["unit"] == [(True, True)]
    assert spaces["lost-after"] == spaces["hy"] == [(True, False)]
    assert spaces["lost-before"] == [(False, True)]
    assert spaces["lost-both"] == spaces["ja"] == [(False, False)]
    assert (spaces["start"], spaces["two"]) == ([(False, True), (True, False)], [(True, True), (True, False)])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        *((code, "can't") for code in ("'", "&amp;apos;", "&amp;#39;", "\\'", '&lt;mq:ch val="&amp;apos;" /&gt;')),
        *((code, "canét") for code in ("é", "&amp;eacute;", "\\u00e9")),
        *((code, "can[1] t") for code in ("b", "%", "&amp;trade;", "&amp;nbsp;", "\\n")),
    ],
)
def test_a_code_for_a_letter_or_an_apostrophe_keeps_the_word_whole(read_1_2, code, expected):
    (segment,) = read_1_2(f'<trans-unit id="1"><source>can<ph id="1">{code}</ph>t</source></trans-unit>')
    assert both(segment)[0] == expected


def test_an_apostrophe_that_the_translation_lacks_is_no_tag():
    (segment,) = case("apostrophe-code.xlf")
    assert segment.source == "We can't save the file." and "tag" not in flags(segment)


def test_a_segment_has_its_notes_format_plural_form_and_number(read_1_2):
    notes = '<note>A verb</note><note from="cemt">accept</note><note>Short</note>'
    context = '<context-group><context context-type="x-key-note">A noun</context></context-group>'
    trados = '<seg-source><mrk mtype="seg" mid="41">a</mrk></seg-source><sdl:seg-defs><sdl:seg id="41"/></sdl:seg-defs>'
    first, second = read_1_2(
        f'<trans-unit id="%d files|==|plural.one" datatype="c"><source>a</source>{notes}</trans-unit>'
        f'<group>{context}<trans-unit id="u"><source>a</source>{trados}</trans-unit></group>'
    )
    assert (first.note, first.string_formats, first.plural.form, first.number) == ("A verb\nShort", ["c"], "one", None)
    assert (second.note, second.string_formats, second.plural, second.number) == ("A noun", None, None, "41")
