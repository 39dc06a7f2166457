"""Marking a sample in the page, and the loop around it."""

import json
import random

import pytest

import cemt
from cemt import Hypothesis, Segment, Span
from cemt.corpus.records import Code
from cemt.reports.marking_page import write_marking_page


@pytest.fixture
def mark(visit, tmp_path):
    def mark(*segments):
        write_marking_page(segments, tmp_path / "marks.html")
        return visit(tmp_path / "marks.html")

    return mark


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save(page, folder):
    with page.expect_download() as download:
        press(page, "Control+s")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def pair(source, text, **more):
    return Segment(source=source, hypotheses=[Hypothesis(text)], **more)


def marks(path):
    firsts = [segment.hypotheses[0] for segment in cemt.read(path)]
    return [((first.quality or {}).get("kept"), first.errors) for first in firsts]


def test_marks_with_their_spans_survive_a_reload_and_are_saved_as_records(mark, tmp_path):
    tagged = pair("𝒳 Take two pills", "😀 Nimm drei Tabletten")
    tagged.hypotheses[0].codes = [Code(7, "1", text="{n}", space_before=True, space_after=True)]
    arabic = pair("Open the file", "افتح الملف الآن", languages=("en", "ar"))
    page = mark(pair("Yes", "Ja"), tagged, arabic, pair("No", "Nein"))
    press(page, "y ArrowLeft Shift+ArrowLeft 2 s ArrowRight ArrowRight 1 y")  # a major error allows no yes
    page.reload()
    assert page.locator("#errors bdi").all_text_contents() == ["two", "drei Tabletten"]
    press(page, "n ArrowLeft 2 ArrowLeft Backspace ArrowLeft ArrowLeft 1 y n Backspace")
    assert marks(save(page, tmp_path)) == [
        (1, None),
        (0, [Span(7, 10, "source", "minor"), Span(7, 21, "translation", "major")]),
        (1, [Span(5, 10, "translation", "minor")]),
        (None, None),
    ]


def test_all_else_in_a_record_is_saved_as_it_was(mark, tmp_path):
    markup = "</script><script>console.log(1)</script>\u2028"
    first = Hypothesis(markup, score=-1.5, quality={"kept": 1, "da": 70.0}, meta={"a": 1}, errors=[], errors_by="j")
    given = Segment(id=2**60 + 1, source=markup, hypotheses=[first, Hypothesis("b")], meta={"sample": "x"}, file="f")
    page = mark(given)
    assert page.locator(".text").all_text_contents() == [markup] * 2 and page.inner_text("#marked") == "0"
    page.focus("#reviewer")
    page.keyboard.type("Yn")  # no answers
    press(page, "Enter n")
    path = save(page, tmp_path)
    first.quality["kept"], first.meta["reviewer"], first.errors, first.errors_by = 0, "Yn", None, None
    assert list(cemt.read(path)) == [given] and path.name == "Translations.Yn.marks.jsonl"


def test_the_mouse_and_other_keyboards_do_as_well_and_a_held_key_answers_once(mark, tmp_path):
    page = mark(*(pair(f"Room {n}", f"Das Zimmer {n}") for n in range(5)))
    page.click(".translation .word >> nth=1")
    page.click(".translation .word >> nth=2", modifiers=["Shift"])
    page.click("#minor")
    page.click("#no")
    page.dispatch_event("body", "keydown", {"key": "н", "code": "KeyY"})
    for _ in range(3):
        page.keyboard.down("y")
    page.keyboard.up("y")
    press(page, "ArrowDown y")
    assert page.inner_text("#skipped b") == "1"
    expected = [(0, [Span(4, 12, "translation", "minor")]), (1, None), (1, None), (None, None), (1, None)]
    assert marks(save(page, tmp_path)) == expected


def test_a_browser_that_cannot_keep_the_marks_says_so(mark, tmp_path):
    page = mark(pair("One", "Eins"), pair("Two", "Zwei"))
    page.evaluate("Storage.prototype.setItem = () => { throw new Error('full') }; 0")
    assert not page.is_visible("#unstored")
    press(page, "y n")
    assert page.is_visible("#unstored") and marks(save(page, tmp_path)) == [(1, None), (0, None)]


def write_job(folder, toy, name, error_rates):
    """An XLIFF file for each target language, in which that share of the translations has two words swapped."""
    rng = random.Random(name)
    (folder / name).mkdir()
    for language, rate in error_rates.items():
        units = ""
        for number in range(50):
            meanings = rng.sample(range(len(toy.SOURCE)), 6)
            translated = [meanings[1], meanings[0], *meanings[2:]] if rng.random() < rate else meanings
            source, target = " ".join(toy.SOURCE[m] for m in meanings), " ".join(toy.TARGET[m] for m in translated)
            units += f'<trans-unit id="{number}"><source>{source}</source><target>{target}</target></trans-unit>'
        file = f'<file original="app" source-language="en" target-language="{language}"><body>{units}</body></file>'
        (folder / name / f"{language}.xlf").write_text(f'<xliff version="1.2">{file}</xliff>', encoding="utf-8")
    return folder / name


def review(page, toy, count):
    """Answers by what the page shows, as one who knows the toy language."""
    dictionary = dict(zip(toy.SOURCE, toy.TARGET, strict=True))
    for _ in range(count):
        source, translation = page.locator("#sides .text").all_text_contents()
        press(page, "y" if [dictionary[word] for word in source.split()] == translation.split() else "ArrowRight 2 n")


def test_from_a_folder_in_two_languages_to_a_proven_cut_and_its_audit(visit, cli, text_model, toy, tmp_path):
    model, checks = tmp_path / "model", ["--skip-checks", "language"]  # the toy language is neither of the two
    text_model.save(model)
    job = write_job(tmp_path, toy, "job", {"de": 0, "fr": 0.6})

    assert cli("sample", model, job, "-n", 20, "-o", tmp_path / "marks.html", *checks).status == 0
    page = visit(tmp_path / "marks.html")
    assert "confidence" not in page.text_content("#data") and "verdict" not in page.text_content("#data")
    review(page, toy, 25)
    page.reload()
    assert page.locator("#pairs button").all_text_contents() == ["en-de: 20 of 20", "en-fr: 5 of 20"]
    review(page, toy, 15)
    saved = save(page, tmp_path)
    assert saved.name == "marks.jsonl"

    cuts = json.loads(cli("threshold", model, saved, "--precision", 0.7, "--json", *checks).out)["languages"]
    assert cuts["en-de"]["precision"] == 0.7 and cuts["en-fr"] is None
    cli("report", model, job, "-o", tmp_path / "review.html", *checks)
    page = visit(tmp_path / "review.html")
    verdicts = [json.loads(line) for line in cli("triage", model, job, *checks).out.splitlines()]
    accepted = sorted((v["file"], v["id"]) for v in verdicts if v["verdict"] == "accept")
    shown = [page.locator(f".segment:not(.to-review) {name}").all_text_contents() for name in (".file", ".id")]
    assert sorted(zip(*shown, strict=True)) == accepted and {file for file, _ in accepted} == {"de.xlf"}
    assert "precision of 70%" in page.inner_text("#promise") and "en-fr has no cut" in page.inner_text("#promise")

    cli("report", model, saved, "-o", tmp_path / "marked.html", *checks)
    labels = visit(tmp_path / "marked.html").locator(".label").all_text_contents()
    assert labels.count("✓ correct") == sum(kept for kept, _ in marks(saved)) < len(labels) == 40

    worse = write_job(tmp_path, toy, "worse", {"de": 0.9})
    assert cli("sample", model, worse, "--accepted", "-n", 12, "-o", tmp_path / "audit.html", *checks).status == 0
    page = visit(tmp_path / "audit.html")
    review(page, toy, 12)
    audit = cli("audit", model, save(page, tmp_path), "--json", *checks)
    assert audit.status == 1 and json.loads(audit.out)["precision_interval"][1] < 0.7
