"""The ready-made model as it is shipped. Tests that score skip until its encoder has been downloaded."""

import unicodedata
from pathlib import Path

import huggingface_hub
import pytest

import cemt
from cemt.estimator.folder import find
from experiments import demo
from experiments.multilingual import measures

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def model():
    model = cemt.load("multilingual", device="cpu")
    if not demo.has_encoder(model):
        pytest.skip("the encoder is not downloaded; any use of `cemt score multilingual` fetches it")
    return model


def segment(source, text):
    return cemt.Segment(source=source, hypotheses=[cemt.Hypothesis(text)])


def first(model, source, text):
    (result,) = model.score([segment(source, text)])
    return result.hypotheses[0]


def test_it_is_small_and_has_no_cut():
    assert sum(path.stat().st_size for path in find("multilingual").iterdir()) <= 10_000_000
    assert cemt.load("multilingual").manifest.cut is None


def test_offline_it_says_what_to_fetch(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert (
        "hf download sentence-transformers/LaBSE --revision 836121a" in cli("score", "multilingual", demo.EXAMPLE).error
    )
    assert not demo.has_encoder(cemt.load("multilingual"))


def test_post_edits_are_not_taken_for_its_label(model, cli, write):
    edits = write("edits.csv", "source,translation,post-edit\nGood day.,Guten Tag.,Guten Tag.\n")
    assert "init=multilingual" in cli("evaluate", "multilingual", edits).error


def test_the_readme_shows_what_it_gives(model):
    for row, verdict in zip(
        cemt.read(demo.EXAMPLE), cemt.triage(model, cemt.read(demo.EXAMPLE), confidence=0.5), strict=True
    ):
        (line,) = [line for line in README.splitlines() if line.startswith(f"| {row.source} |")]
        confidence, *marked = (cell.strip() for cell in line.split("|")[3:6])
        assert float(confidence) == pytest.approx(verdict.confidence, abs=0.01)
        assert marked == [", ".join(span.text for span in spans) for spans in (verdict.doubtful, verdict.omitted)]


def test_a_serious_error_scores_below_its_sound_twin(model):
    assert measures.twins(model, list(measures.minimal_pairs("minimal_pairs_dev.tsv")))["all"] > 0.85


@pytest.mark.parametrize(
    "text", ["", ".", "asdf qwer zxcv", "Der der der der der der der der.", "Morgen soll es im Süden stark regnen."]
)
def test_what_is_no_translation_gets_a_low_confidence(model, text):
    assert first(model, "The library closes early on public holidays.", text).confidence < 0.2


PAIRS = [
    ("The ferry leaves the harbour at dawn.", "Die Fähre verlässt den Hafen im Morgengrauen."),
    ("My grandmother grows tomatoes on her balcony.", "Meine Großmutter zieht Tomaten auf ihrem Balkon."),
    (
        "The committee will publish its report in spring.",
        "Der Ausschuss wird seinen Bericht im Frühjahr veröffentlichen.",
    ),
    ("Please return the keys to the reception desk.", "Bitte geben Sie die Schlüssel an der Rezeption zurück."),
    ("Heavy snow closed the mountain road.", "Starker Schneefall hat die Bergstraße gesperrt."),
]


def test_length_alone_is_no_error_and_an_unrelated_sentence_shows(model):
    sources, texts = (list(side) * 8 for side in zip(*PAIRS, strict=True))
    sound = first(model, " ".join(sources), " ".join(texts))
    texts[21] = "Der Torwart hielt zwei Elfmeter."
    flawed = first(model, " ".join(sources), " ".join(texts))
    assert sound.confidence > 0.7 > flawed.confidence
    assert any("Torwart" in error.text and error.severity == "major" for error in flawed.errors)


@pytest.mark.parametrize("text", ["OK", "123", "%s", "{count}", "12:30", "USB-C"])
def test_what_has_nothing_to_translate_is_accepted(model, text):
    assert [v.verdict for v in cemt.triage(model, [segment(text, text)], confidence=0.7)] == ["accept"]


def test_a_long_thai_run_scores_like_the_same_text_with_a_space(model, shared):
    rows = cemt.read(shared.parent / "cases" / "meaning" / "thai-long-run.csv")
    unspaced, spaced, unrelated = (result.hypotheses[0].confidence for result in model.score(rows))
    assert unspaced == pytest.approx(spaced, abs=0.1)
    assert unrelated < 0.2


def test_it_warns_of_a_language_that_the_encoder_lacks(model):
    watch, row = model.watch(), segment("Good morning.", "Maayong aga.")
    for tags, warned in ((("en-GB", "deu_Latn"), False), (("en", "nb"), False), (("en", "hil"), True)):
        row.languages = tags
        list(model.score([row], watch=watch))
        assert any("not trained on the language hil" in message for message in watch.messages()) == warned
        assert len(watch.messages()) == warned


def test_decomposed_accents_change_nothing(model):
    pair = "The summer was very hot.", "L'été a été très chaud."
    decomposed = first(model, *(unicodedata.normalize("NFD", text) for text in pair))
    assert decomposed.confidence == pytest.approx(first(model, *pair).confidence, abs=1e-3)


def test_no_serious_error_is_accepted_and_no_sound_translation_flagged(model, shared):
    serious, sound = (list(cemt.read(shared.parent / "cases" / "errors" / f"{n}.csv")) for n in ("serious", "sound"))
    assert {verdict.verdict for verdict in cemt.triage(model, serious, confidence=0.7)} == {"review"}
    assert [verdict.flags for verdict in cemt.triage(model, sound, confidence=0.7)] == [[]] * len(sound)
