"""The page as a reviewer works from it: rows, search, filters, export and print."""

import copy
import csv
import io
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

import cemt
from cemt import Hypothesis, Segment
from cemt.checks import Checker, Finding
from cemt.checks.checker import BUILT_IN, name_of
from cemt.corpus.records import Code
from cemt.estimator.results import ScoredWord
from cemt.reports.pages import write_check_page

CASES = Path(__file__).parent / "cases"
DOCUMENTS = Path(__file__).parents[2] / "formats" / "cases" / "documents"


@pytest.fixture(scope="module")
def model(text_model):
    return text_model


def pair(source, text, **more):
    return Segment(source=source, hypotheses=[Hypothesis(text)], **more)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_row_names_its_place_and_shows_its_neighbours_on_request(show, model):
    first = [pair("kara", f"béch {n}", id=f"u{n}", key=f"menu.{n}", file="a.xlf") for n in range(7)]
    page = show(
        model, [*first, pair("kara kase", "béll", id="7", file="b.csv"), pair("lora", "da", id="8", file="b.csv")]
    )
    assert texts(page, "#files td") == ["a.xlf", "7 of 7", "7 of 7", "b.csv", "2 of 2", "3 of 3"]
    page.fill("#search", "menu.5")
    assert texts(page, ".number, .id, .key, .file") == ["u5", "menu.5", "a.xlf"]
    page.click(".context")
    assert texts(page, ".id") == ["u3", "u4", "u5", "u6"]  # and not the next file's first
    page.click(".context")
    assert texts(page, ".id") == ["u5"]
    page.fill("#search", "")
    page.select_option("#file", "b.csv")
    assert sorted(texts(page, ".number, .id")) == ["7", "8"]


def test_a_row_goes_by_the_number_that_leads_to_it(show, model, write):
    trados = (
        '<xliff version="1.2" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"><file original="a"><body>'
        '<trans-unit id="5f-3c"><source>kara</source><seg-source><mrk mtype="seg" mid="17">kara</mrk></seg-source>'
        '<target><mrk mtype="seg" mid="17">béch</mrk></target><sdl:seg-defs><sdl:seg id="17"/></sdl:seg-defs>'
        "</trans-unit></body></file></xliff>"
    )
    write("job/1.xlf", (CASES / "ids-from-zero.xlf").read_bytes())
    write("job/10.sdlxliff", trados)
    page = show(model, cemt.read(write("job/2.csv", "source,translation\nkara,béch\nkase,béll\n").parent))
    page.select_option("#order", "file")
    assert texts(page, "#files bdi") == ["1.xlf", "2.csv", "10.sdlxliff"]
    assert texts(page, ".id") == [*"012345", "5f-3c"] and texts(page, ".number") == ["1", "2", "17"]
    page.select_option("#file", "2.csv")
    page.fill("#search", "0")  # the id that its first row is given
    assert texts(page, "#range") == ["No segment matches"]


def test_spaces_and_tags_are_shown_and_exported_as_written(show, model):
    path = CASES / "spaces-beside-tags.xlf"
    content = re.sub(r'<x [^>]*equiv-text="([^"]*)"/>', r"\1", path.read_text(encoding="utf-8"))
    written = [re.sub("<[^>]*>", "", text) for _, text in re.findall(r"<(source|target)>(.*?)</\1>", content)]
    page = show(model, cemt.read(path))
    page.select_option("#order", "file")
    assert texts(page, "td .text") == written and len(written) == 20
    assert [row[side] for row in exported(page) for side in ("source", "translation")] == written
    assert texts(page, ".segment:has-text('lost-both') .translation .word") == ["Sie", "haben", "neue", "Mails", "."]
    for query, found in {"{LAST}": ["{last}"] * 2, "have mails": ["have ", "{n}", " mails"] * 2}.items():
        page.fill("#search", query)
        assert texts(page, "mark") == found


def test_what_the_readers_leave_out_is_named(show, model, write):
    document = (CASES / "ids-from-zero.xlf").read_text(encoding="utf-8")
    write("job/a.xlf", document.replace('id="0"', 'id="0" translate="no"'))
    edited = write("edited.xlf", document.replace('id="5"', 'id="6"').replace("<target>", '<target state="final">'))
    page = show(model, cemt.read(write("job/notes.docx", "").parent, references=[edited]))
    said = page.inner_text("#left-out")
    assert all(part in said for part in ("notes.docx", "not to be translated: 1", "not in the post-edited copy: 1"))
    assert texts(page, "#all-segments") == ["4 segments"]
    assert not show(model, [pair("kara", "béch")]).locator("#left-out").count()


def test_without_a_model_the_page_lists_the_findings(visit, tmp_path):
    segments = [pair("Take 2 pills.", f"Nimm {n} Tabletten.", id=f"u{n}") for n in (2, 3)]
    write_check_page(((segment, Checker()(segment)) for segment in segments), tmp_path / "qa.html", title="job")
    page = visit(tmp_path / "qa.html")
    assert texts(page, ".id, .verdict") == ["u3", "flagged", "u2", "no finding"]
    assert texts(page, "#left-segments, td.translation .found") == ["1", "3"]
    assert "confidence" not in page.inner_text("body").lower()
    page.check("[value=review]")
    assert [(row["id"], row["flags"], row["confidence"]) for row in exported(page)] == [("u3", "number", "")]


def test_findings_tags_and_omitted_words_stand_where_they_belong(show, model):
    def results(scored):
        for result in model.results(scored):
            result.hypotheses[0].source_words = [ScoredWord("𝒳", 0, 1, 0.9), ScoredWord("kase", 7, 11, 0.2)]
            yield result

    with_source = copy.copy(model)
    with_source.results = results
    levels = model.manifest.levels | {"source_word": model.manifest.levels["word"]}
    with_source.manifest = replace(model.manifest, levels=levels)
    segment = pair("𝒳 kara kase", "béch béll", source_codes=[Code(2, "1", "open", "<b>"), Code(6, "1", "close")])
    segment.hypotheses[0].codes = [Code(2, "2"), Code(9, "3")]
    found = [Finding("tag", "Lost.", "source", 2, 2), *(Finding("term", "No.", "translation", n, 9) for n in (5, 7))]
    options = {"confidence": 0, "checker": Checker(skip=map(name_of, BUILT_IN), add=[lambda segment: found])}

    page = show(with_source, [segment], **options)
    assert texts(page, "td .text") == ["𝒳 <b>kara</1> kase", "bé<2/>ch béll<3/>"]
    assert texts(page, "td .omitted, .found") == ["kase", "béll"]
    assert texts(page, ".finding")[:2] == ["tag Lost.", "term No."]
    (verdict,) = cemt.triage(with_source, [segment], **options)
    assert [span.text for span in verdict.omitted] == ["kase"] == [exported(page)[0]["omitted"]]


def test_words_show_their_severity_or_else_the_most_suspect_one_while_in_review(show, model):
    def with_thresholds(**thresholds):
        changed = copy.copy(model)
        word = replace(model.manifest.levels["word"], thresholds=thresholds)
        changed.manifest = replace(model.manifest, levels=model.manifest.levels | {"word": word})
        return changed

    job = [pair("kara kase", "béch gost")]
    for major, severity in ((99, "major"), (-99, "minor")):
        page = show(with_thresholds(mark=99, major=major), job)
        assert texts(page, f"td .doubtful.{severity}") == ["béch", "gost"]
    page = show(with_thresholds(mark=-99), job, checker=Checker(skip=map(name_of, BUILT_IN)))
    lowest = min(next(model.score(job)).hypotheses[0].words, key=lambda word: word.confidence).text
    assert texts(page, ".to-review .suspect") == [lowest] == [exported(page)[0]["doubtful"]]
    page.fill("#threshold", "0")
    assert texts(page, ".to-review .suspect") == [] and exported(page)[0]["doubtful"] == ""


def test_direction_follows_the_language_or_else_the_file(show, model):
    given = ["iPhone 15 Pro Max جديد", "100%", "هذا جيد جدًا يا صديقي العزيز."]
    expected = {
        **{language: ["rtl"] * 3 for language in ("ar-EG", "he_IL", "ckb", "az-Arab")},
        **{language: ["ltr"] * 3 for language in ("ar-Latn", "de")},
        **{unstated: ["rtl", "ltr", "rtl"] for unstated in ("und", "no tag")},
    }
    page = show(model, [pair("Good.", text, languages=("en", language)) for language in expected for text in given])
    page.select_option("#order", "file")
    directions = page.eval_on_selector_all(".text", "all => all.map(node => getComputedStyle(node).direction)")
    assert set(directions[::2]) == {"ltr"} and directions[1::2] == [d for three in expected.values() for d in three]


def test_a_placeholder_does_not_turn_round_in_arabic(show, model):
    page = show(model, [pair("Hello %s.", "مرحبا %s.", languages=("en", "ar"))])
    percent, letter = page.locator(".translation .placeholder .word").all()
    assert percent.text_content() == "%" and percent.bounding_box()["x"] < letter.bounding_box()["x"]


def lefts(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(node => node.getBoundingClientRect().x)")


def test_tags_and_quotations_keep_their_order_in_arabic(show, model):
    assert show(model, cemt.read(DOCUMENTS / "arabic.xlf")).locator(".translation .text[dir=rtl]").count() == 6
    latin, arabic = (
        pair("Open it", text, languages=("en", "ar")) for text in ("افتح Google Drive الآن", "افتح الملف الآن")
    )
    latin.hypotheses[0].codes = [Code(5, "1", "open"), Code(11, "1", "close")]
    arabic.hypotheses[0].codes = [Code(5, "1", "open"), Code(10, "1", "close")]
    for segment, order in ((latin, [5, 1, 2, 3, 4, 0]), (arabic, [4, 3, 2, 1, 0])):
        places = lefts(show(model, [segment]), "td.translation :is(.word, .code)")
        assert sorted(range(len(places)), key=places.__getitem__) == order
    finding = Finding("term", "“ملف” “مجلد Drive!” 5")
    page = show(model, [arabic], checker=Checker(add=[lambda segment: finding]))
    first, second = lefts(page, ".finding:has-text('term') bdi[dir=rtl]")
    assert first < second


SEARCHES = {
    "STRASSE": ["Straße"],
    "IŞIK": ["ışık"],
    "istanbul": ["İstanbul"],
    "ΟΔΟΣ": ["οδός"],
    "l'oeuvre": ["L’œuvre"],
    "finden": ["ﬁn\u00adden"],
    "café noir": ["Cafe\u0301\u00a0 noir"],
    "ข้าว": ["ข้าว"],
    "ขาว": ["ขาว"],
    "かき": ["かき"],
    "ガス": ["ｶﾞｽ"],
    "كتب": ["كَتَبَ"],
    "(a+": ["(a+"],
    "หมู": ["หมู"],
    '"oui"': ["«\u202foui\u202f»", "„oui“", "「oui」"],
    "zzz": [],
}


def test_search_finds_words_however_they_are_typed_and_highlights_them(show, model):
    words = [word for found in SEARCHES.values() for word in found] + ["かぎ", "ข่าว", "カス", "หมู่บ้าน"]
    page = show(model, [pair("kara", f"😀 ß {word} !") for word in words])
    page.select_option("#order", "file")
    for query, expected in SEARCHES.items():
        page.fill("#search", query)
        marks = "rows => rows.map(row => [...row.querySelectorAll('mark')].map(mark => mark.textContent).join(''))"
        assert page.eval_on_selector_all(".segment", marks) == expected, query


def test_export_copy_and_print_hold_every_filtered_row_of_many_pages(show, model):
    segments = [pair(f"Room {n}", f"Zimmer {n}" if n % 4 else "", id=f"r{n}") for n in range(400)]
    page = show(model, segments, confidence=0)
    page.select_option("#order", "file")
    page.check("[value=accept]")
    expected = [verdict.id for verdict in cemt.triage(model, segments, confidence=0) if verdict.verdict == "accept"]
    assert 100 < len(expected) <= 300 and texts(page, ".id") == expected[:100]
    assert [row["id"] for row in exported(page)] == expected

    page.click("#copy")
    page.wait_for_selector("#done:has-text('Copied')")
    copied = io.StringIO(page.evaluate("navigator.clipboard.readText()"), newline="")
    assert [row["id"] for row in csv.DictReader(copied, delimiter="\t")] == expected

    record = "window.printed = [...document.querySelectorAll('.id')].map(node => node.textContent)"
    page.evaluate(f"addEventListener('beforeprint', () => {{ {record} }})")
    page.pdf(page_ranges="1")
    assert page.evaluate("window.printed") == expected and texts(page, ".id") == expected[:100]


def test_exported_text_stays_text(show, model):
    given = ["=1+1", " @SUM(A1)", "-2", "＝1", 'a, "b"\nc', "NA"]
    page = show(model, [pair(text, text, key=text) for text in given])
    page.select_option("#order", "file")
    expected = [f"'{text}" for text in given[:4]] + given[4:]
    assert [(row["source"], row["translation"], row["key"]) for row in exported(page)] == [(t, t, t) for t in expected]


def test_the_view_survives_a_reload_and_is_reached_by_keyboard(show, model):
    page = show(model, [pair(f"Room {n}", f"Zimmer {n}", file="ab"[n % 2]) for n in range(700)])
    page.press("#threshold", "Home")
    page.keyboard.type("/zimmer")
    page.select_option("#file", "b")
    page.select_option("#order", "file")
    page.select_option("#theme", "dark")
    page.check("#numbers")
    page.fill("#page", "3")
    page.keyboard.press("Enter")
    before = page.inner_text("body")
    page.reload()
    assert texts(page, "#range") == ["201–300 of 350"] and page.inner_text("body") == before
    assert page.input_value("#cut") == "0" and page.is_checked("#numbers") and page.locator("html.dark").count()

    page.goto(page.url.partition("#")[0] + "#file=gone&order=x&verdict=x&cut=7&page=99")
    page.wait_for_selector("#range:has-text('601–700 of 700')")
    assert page.input_value("#cut") == ""


def test_the_list_stays_in_place_under_the_keyboard_and_the_slider(show, model):
    page = show(model, [pair(f"kara {n}", f"béch {'béll' * (n % 5)} {n}", file="a") for n in range(90)])
    page.evaluate("scrollTo(0, 2000)")
    page.keyboard.press("/")
    while not page.locator(".context:focus").count():
        page.keyboard.press("Tab")
        assert page.evaluate("scrollY") == 2000
    nodes = page.evaluate_handle("[...document.querySelectorAll('.segment')]")
    page.fill("#threshold", "0")
    assert "accept" in texts(page, ".verdict") and nodes.evaluate("all => all.every(node => node.isConnected)")


def test_the_theme_follows_the_system_but_not_onto_paper(show, model):
    page, ink = show(model, [pair("kara", "béch")]), "getComputedStyle(document.body).color"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html.dark")
    assert page.evaluate(ink) != light
    page.emulate_media(media="print")
    assert page.evaluate(ink) == light


def test_on_a_phone_the_toolbar_leaves_room_for_the_rows(show, model):
    page = show(model, [pair("kara " * 20, "béch" * 40, file=f"{'long' * 20}{n % 2}.xlf") for n in range(20)])
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.locator(".toolbar").bounding_box()["height"] < 64
    page.click("#unfold")
    assert page.is_visible("#order") and page.evaluate("document.documentElement.scrollWidth") == 360
