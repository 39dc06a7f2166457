import copy
import json
import re
from itertools import islice

import pytest
from msgspec.structs import replace

import cemt
from cemt import Hypothesis, InputError, Segment, Span
from cemt.checks import Checker, Finding
from cemt.checks.checker import BUILT_IN, name_of
from cemt.cli.main import main
from cemt.data.splits import SAMPLE
from cemt.decisions.triage import Triage
from cemt.estimator.cut import Cut
from cemt.judge.judge import Judge
from cemt.judge.reply import Judgement
from cemt.labels.config import SentenceLabels, WordLabels
from cemt.reports.page import write_report


def sample(split, count):
    return [replace(s, hypotheses=s.hypotheses[:3]) for s in islice(cemt.read(SAMPLE / f"{split}.jsonl.gz"), count)]


def save(path, segments):
    path.write_text("".join(json.dumps(segment.to_dict()) + "\n" for segment in segments))
    return path


def pair(source, text, **more):
    return Segment(source=source, hypotheses=[Hypothesis(text)], **more)


def unlabelled(segments):
    return [replace(segment, references=[]) for segment in segments]


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    data = save(tmp_path_factory.mktemp("data") / "train.jsonl", sample("train", 80))
    common = ["data=files", f"data.train={data}", "features=text", "trainer.epochs=2", "trainer.resamples=0"]
    return lambda *overrides: cemt.train([*common, "trainer.batch_size=32", *overrides])


@pytest.fixture(scope="module")
def model(train):
    return train("calibration=none")


@pytest.fixture(scope="module")
def segments():
    return sample("test", 40)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def firsts(model, segments):
    return {result.id: result.hypotheses[0] for result in model.score(segments)}


def test_first_hypotheses_come_least_confident_first_with_their_doubtful_words(show, model, segments):
    page, scored = show(model, unlabelled(segments)), firsts(model, segments)
    order = sorted(scored, key=lambda id: scored[id].confidence)
    words = [word for id in order for word in scored[id].words]
    assert texts(page, ".place .id") == order
    assert texts(page, ".translation .text") == [scored[id].text for id in order]
    below = model.manifest.levels["word"].shown_threshold("mark")
    assert texts(page, "td .doubtful") == [word.text for word in words if word.confidence < below] != []


def test_the_slider_and_the_plots_agree_with_evaluate(show, model, segments):
    page, scored = show(model, segments), firsts(model, segments)
    expected = {level: its["top1"] for level, its in model.evaluate(segments, resamples=0).items()}
    assert texts(page, ".label").count("✓ correct") == round(expected["sentence"]["correct_share"] * 40)
    assert page.locator(".wrong").count() == round((1 - expected["word"]["correct_share"]) * expected["word"]["n"])

    threshold = round(sorted(h.confidence for h in scored.values())[20], 2)
    accepted = [segment for segment in segments if scored[segment.id].confidence >= threshold]
    precision = model.evaluate(accepted, resamples=0)["sentence"]["top1"]["correct_share"]
    page.fill("#threshold", str(threshold))
    assert 0 < len(accepted) < 40 and texts(page, "#coverage") == [f"{len(accepted) / 40:.1%}"]
    assert float(page.text_content("#precision")[:-1]) == pytest.approx(100 * precision, abs=0.1)
    page.check("[value=accept]")
    assert set(texts(page, ".place .id")) == {segment.id for segment in accepted}

    for level, its in expected.items():
        page.check(f"[value={level}]")
        plots = page.eval_on_selector_all("img:visible", "all => all.filter(i => i.naturalWidth).map(i => i.alt)")
        assert len(plots) == 3 and f"IROC {its['iroc']:.3f}" in plots[0]


def test_precision_counts_only_the_labelled_and_needs_some(show, model, segments):
    page = show(model, segments[:1] + unlabelled(segments[1:]))
    page.fill("#threshold", "0")
    assert page.text_content("#precision-counts").endswith("of 1 correct")
    assert "only observed, on the 1 with labels" in page.inner_text("#observed")
    page = show(model, unlabelled(segments))
    assert page.locator("#precision, img, .label").count() == 0 and page.locator(".segment").count() == 40


def with_cut(model, confidence):
    changed = copy.copy(model)
    changed.manifest = replace(model.manifest, cut=Cut(confidence, 0.9, checks=tuple(Checker().signature)))
    return changed


def test_the_guarantee_shows_only_at_the_stored_cut(show, model, segments):
    confidence = sorted(h.confidence for h in firsts(model, segments).values())[-7]
    page = show(with_cut(model, confidence), unlabelled(segments))
    assert texts(page, "#coverage-counts") == ["7 of 40 accepted"] and "of 90%" in page.inner_text("#promise")
    page.fill("#threshold", "0")
    assert "guarantee" not in page.inner_text("body") and "promises nothing" in page.inner_text("#promise")
    page.click("#to-stored")
    assert texts(page, "#coverage-counts") == ["7 of 40 accepted"] and "of 90%" in page.inner_text("#promise")
    assert "guarantee" not in show(with_cut(model, confidence), unlabelled(segments), confidence=0.3).inner_text("body")


def test_a_cut_that_was_proved_with_other_checks_guarantees_nothing(show, model, segments):
    proved, checker = with_cut(model, 0.4), Checker(skip=["number"])
    promise = show(proved, unlabelled(segments[:3]), checker=checker).inner_text("#promise")
    assert "Without a guarantee" in promise and "number" in promise and "90%" not in promise
    assert Triage(proved).acceptance.guarantee and Triage(proved, checker=checker).acceptance.guarantee is None


def test_each_language_pair_is_shown_at_its_own_cut(show, model):
    checker, proved = Checker(skip=["language"]), copy.copy(model)
    cuts = [
        Cut(confidence, 0.9, languages=name, checks=tuple(checker.signature), meaning="a reviewer keeps it")
        for name, confidence in (("en-de", 0.0), ("en-nl", 1.0))
    ]
    proved.manifest = replace(model.manifest, cuts={cut.languages: cut for cut in cuts})
    job = [pair("Good morning.", "Guten Morgen.", languages=("en", target)) for target in ("de", "nl", "fr")]
    page = show(proved, job, checker=checker)
    page.select_option("#order", "file")
    assert texts(page, ".verdict") == ["accept", "review", "review"] and page.input_value("#cut") == ""
    promise = page.inner_text("#promise")
    assert promise.count("of 90%") == promise.count("a reviewer keeps it") == 2 and "en-fr has no cut" in promise
    page.fill("#threshold", "0")
    assert texts(page, ".verdict") == ["accept"] * 3 and "90%" not in page.inner_text("#promise")
    page.click("#to-stored")
    page.select_option("#pair", "en-nl")
    assert texts(page, ".verdict") == ["review"]


def test_the_judges_reasons_are_shown_and_what_it_has_not_seen_is_never_accepted(show, model, segments, monkeypatch):
    low, minor, major = sorted(unlabelled(segments[:3]), key=lambda s: firsts(model, [s])[s.id].confidence)
    severities, judge = {minor.id: "minor", major.id: "major"}, Judge("stand-in")

    def ask(items):
        for assessment, question in items:
            error = Span(0, 2, "translation", severities.get(assessment.segment.id), reason="Too formal.", text="..")
            yield assessment, question and Judgement(-1, [error])

    monkeypatch.setattr(judge, "ask", ask)
    page = show(model, [low, minor, major], judge=judge, confidence=firsts(model, [minor])[minor.id].confidence - 1e-6)
    assert texts(page, ".remark, .finding") == [
        f"judge The judge sees a {s} error: Too formal." for s in severities.values()
    ]
    assert texts(page, ".remarked, .found") == [s.hypotheses[0].text[:2] for s in (minor, major)]
    page.fill("#threshold", "0")
    assert texts(page, ".verdict, .label") == ["review", "the judge was not asked", "accept", "review"]


def test_the_summary_defines_its_terms(show, model, segments):
    summary = show(model, segments[:5]).inner_text("main")
    assert all(term in summary for term in ("Cut: accept from", "Precision is the", "its WERg", "WERg is the share"))
    assert "TER" not in summary


def test_unfamiliar_input_is_warned_of(show, model, segments):
    swapped = [pair(s.hypotheses[0].text, s.source) for s in segments]
    assert "another language?" in show(model, swapped).inner_text("[role=note]")
    assert not show(model, unlabelled(segments)).locator("[role=note]").count()


def test_without_a_cut_nothing_is_accepted_and_the_page_says_why(show, model, segments):
    page = show(model, unlabelled(segments))
    assert set(texts(page, ".verdict")) == {"review"} and "no proved cut" in page.inner_text("#promise")


def test_the_page_agrees_with_triage_at_the_edge_of_the_cut_that_it_shows(show, model, segments):
    edge = sorted(h.confidence for h in firsts(model, segments).values())[20]
    page = show(with_cut(model, edge), unlabelled(segments))
    page.select_option("#order", "file")
    job = Triage(model, confidence=float(page.input_value("#cut")))
    verdicts = list(job(segments))
    assert texts(page, ".verdict") == [v.verdict for v in verdicts]
    assert [float(p) >= edge for p in texts(page, "td.confidence b")] == [v.confidence >= edge for v in verdicts]
    left = job.tally.total.review
    assert texts(page, "#left-segments, #left-words") == [str(left.segments), str(left.words)]
    assert "".join(texts(page, "td .doubtful, .to-review .suspect")) == "".join(
        s.text.replace(" ", "") for v in verdicts for s in v.doubtful
    )


def test_a_copied_source_is_never_accepted(show, model):
    text = "The meeting starts at noon today."
    page = show(model, [pair(text, text), pair(text, "Die Sitzung beginnt heute Mittag.")], confidence=0)
    page.check("[value=review]")
    assert texts(page, ".translation .text") == [text] and "copied" in texts(page, ".flag")


def test_human_labels_need_no_references(show, model):
    human, sentence = copy.copy(model), SentenceLabels("given", threshold=0.5, name="da")
    human.manifest = replace(model.manifest, sentence=sentence, word=WordLabels("given"))
    good, bad = Hypothesis("Gut so", quality={"da": 0.7}), Hypothesis("Gut da", tags=["OK", "BAD"], quality={"da": 0})
    page = show(human, [Segment(source="Fine", hypotheses=its) for its in ([good, Hypothesis("Gut")], [bad])])
    page.select_option("#order", "file")
    assert texts(page, ".label, .wrong") == ["✓ correct", "× incorrect", "da"]


def test_markup_stays_text(show, model):
    markup = "</script><script>console.log(1)</script><!-- <b>&amp; {{ 7 * 7 }} \u2028 =1+1"
    segment = pair(markup, markup, id=markup, key=f"{markup}.", file=markup, references=[markup])
    page = show(
        model,
        [segment],
        title=markup,
        checker=Checker(skip=map(name_of, BUILT_IN), add=[lambda segment: Finding(markup, markup)]),
    )
    assert texts(page, "h1, .id, .file, .text, .flag, .reference")[:7] == [markup] * 7
    assert texts(page, ".key") == [f"{markup}."]


def test_any_script_keeps_its_words_and_direction(show, model):
    given = ["😀 𠮷野家  Cafe\u0301 𝒳 gut.", "iPhone הוא טלפון טוב.", "هذا جيد جدًا."]
    segments = [pair("It is good.", text, id=f"s{n}") for n, text in enumerate(given)]
    page = show(model, segments)
    page.select_option("#order", "file")
    assert texts(page, ".translation .text") == given
    assert texts(page, "td .word") == [word.text for h in firsts(model, segments).values() for word in h.words]
    first, second = (page.locator(".segment").nth(1).locator(".word").nth(n).bounding_box()["x"] for n in (0, 1))
    assert first > second
    assert page.eval_on_selector_all(".translation .text", "all => all.map(n => n.dir)") == ["ltr", "rtl", "rtl"]
    page.fill("#search", "野家 CAFÉ")
    assert texts(page, ".place .id") == ["s0"]


@pytest.mark.parametrize("absent", ["sentence", "word"])
def test_a_model_of_one_level_never_accepts_an_empty_translation(show, train, segments, absent):
    model, given = train(f"{absent}=none"), [*unlabelled(segments[:3]), pair("Hi.", "", id="x", references=["Hallo."])]
    page = show(model, given)
    page.fill("#threshold", "0")
    assert texts(page, ".verdict") == ["review", "accept", "accept", "accept"]
    assert texts(page, ".flag, .label") == ["× incorrect", "empty"]
    assert (page.locator(".word").count() == 0) == (absent == "word")
    if absent == "sentence":
        lowest = sorted(min(word.confidence for word in h.words) for h in firsts(model, segments[:3]).values())
        assert list(map(float, texts(page, "td.confidence b"))) == pytest.approx([0, *lowest], abs=0.01)


def test_the_command_writes_the_page_and_owns_up_to_training_data(model, tmp_path):
    model.save(tmp_path / "model")
    data = save(tmp_path / "données.jsonl", sample("train", 3) + sample("test", 3))
    assert main(["report", str(tmp_path / "model"), str(data), "-o", str(tmp_path / "review.html")]) == 0
    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert re.search("<h1>.*données.jsonl", page) and "tuned on 3 of these sources" in page


def test_the_page_owns_up_to_the_segments_that_a_pair_was_calibrated_on(model, tmp_path):
    segments = [replace(segment, languages=("en", "de")) for segment in sample("test", 30)]
    write_report(cemt.calibrate(model, segments), segments[:3], tmp_path / "review.html")
    assert "tuned on 3 of these sources" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_bad_input_leaves_no_page(model, segments, tmp_path):
    weak = copy.deepcopy(model.manifest)
    weak.levels["word"].calibration, weak.levels["word"].probabilistic = None, False
    uncalibrated = copy.copy(model)
    uncalibrated.manifest = weak
    for estimator, given, cause in [
        (model, [], "no segments"),
        (model, "test.jsonl", "not one str"),
        (model, [*segments, pair(None, "Gut.")], "source"),
        (uncalibrated, segments, "cemt calibrate"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_report(estimator, given, tmp_path / "review.html")
    assert not list(tmp_path.iterdir())
