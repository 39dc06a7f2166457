"""The large resources that a model names and does not hold: an ARPA file, an encoder, WordNet."""

import json
import math
import shutil
import unicodedata

import numpy as np
import pytest
from msgspec import convert

import cemt
from cemt import Hypothesis, InputError, Segment
from cemt.corpus.chunk import Chunk
from cemt.corpus.text import Text
from cemt.features.arpa import Arpa
from cemt.features.wordnet import WordNet
from cemt.resources.embeddings import Embeddings
from tests.encoders.test_cached import cached
from tests.features.definitions.world import RECORDS


def scores(model):
    return list(cemt.load(model).score(convert(RECORDS["test"], list[Segment])))


def repointed(run, tmp_path, **resources):
    model = shutil.copytree(run / "model", tmp_path / "model")
    manifest = json.loads((model / "model.json").read_text())
    manifest["resources"] |= {key: str(value) for key, value in resources.items()}
    (model / "model.json").write_text(json.dumps(manifest))
    return model


def test_the_saved_model_repeats_the_runs_figures(world_run):
    found = cemt.load(world_run).evaluate(cemt.read(world_run / "test.jsonl"), resamples=0)
    for level, figures in found.items():
        assert figures["nce"] == pytest.approx(
            json.loads((world_run / "metrics.json").read_text())[level]["test"]["nce"], abs=1e-4
        )


@pytest.mark.parametrize(
    ("resource", "cause"), [("arpa", "language model .*gone is missing"), ("encoder", "encoder .*gone")]
)
def test_a_missing_resource_is_named(world_run, tmp_path, resource, cause):
    with pytest.raises(InputError, match=cause):
        scores(repointed(world_run, tmp_path, **{resource: tmp_path / "gone"}))


@pytest.mark.parametrize("pin", ["arpa_checksum", "encoder_checksum"])
def test_another_resource_under_the_same_name_is_refused(world_run, tmp_path, pin):
    with pytest.raises(InputError, match="this model was trained with"):
        scores(repointed(world_run, tmp_path, **{pin: "0" * 32}))


def test_a_file_that_is_no_language_model_is_named(tmp_path):
    (tmp_path / "lm.arpa").write_text("not a language model\n")
    with pytest.raises(InputError, match=r"lm\.arpa is not an ARPA or KenLM file"):
        Arpa(str(tmp_path / "lm.arpa")).read(Text.of([["a"]]))


def test_odd_words_keep_their_places_under_an_arpa_model(world_run):
    rows = Arpa(str(world_run / "lm.arpa")).read(Text.of([["New York", "\u00a0", "a\0b", "dog"], []]))
    assert rows[:, 2].tolist() == [1, 1, 1, 0, 0, 0]
    assert rows[3, 0] == pytest.approx(-0.7 * math.log(10))


def test_the_decoders_own_gzipped_language_model(shared):
    arpa = Arpa(str(shared / "iwslt-zh-en" / "english.4gram.arpa.gz"))
    fluent, jumbled = arpa.read(Text.of([["where", "is", "the", "hotel"], ["the", "is", "hotel", "where"]])).reshape(
        2, 5, 3
    )
    assert fluent[:, 0].sum() > jumbled[:, 0].sum() + 5
    assert fluent[:, 1].max() == 4


def embedded(encoder, source, text):
    return Embeddings(Chunk([Segment(source=source, hypotheses=[Hypothesis(text)])], "none"), encoder)


def test_every_word_of_a_long_segment_goes_through_the_encoder(world_run):
    encoder, words = cached(str(world_run / "bert")), ["dog", "walks", "and", "runs"] * 125
    before, after = (embedded(encoder, "Hund " * 500, " ".join([*words[:-1], last])).words for last in ("runs", "cars"))
    assert np.linalg.norm(before, axis=2) == pytest.approx(np.ones((500, 2)), abs=1e-5)
    assert np.abs(before[-1] - after[-1]).max() > 0.01


def test_the_encoder_reads_decomposed_accents_as_composed(world_run):
    encoder, text = cached(str(world_run / "bert")), "läuft läuft Nationalität a"
    composed, decomposed = (embedded(encoder, "a", unicodedata.normalize(form, text)).words for form in ("NFC", "NFD"))
    assert np.array_equal(composed, decomposed)


def test_cached_vectors_need_no_encoder(world_run, tmp_path):
    first = cached(str(world_run / "bert"), cache=tmp_path)
    expected = embedded(first, "der Hund", "the dog").words
    gone = cached(str(tmp_path / "gone"), first.encoder.files.checksum, cache=tmp_path)
    assert np.array_equal(embedded(gone, "der Hund", "the dog").words, expected)


def test_wordnet_similarity_is_by_path(wordnet_run):
    similarity = WordNet().similarity
    assert [similarity("Car", word) for word in ("automobile", "cars", "the")] == [1, 1, 0]
    assert similarity("dog", "wolf") == pytest.approx(1 / 3)  # both are canines
    assert len(scores(wordnet_run)) == len(RECORDS["test"])


def test_another_wordnet_is_refused(wordnet_run, tmp_path):
    with pytest.raises(InputError, match=r"trained with WordNet 2\.1, and NLTK has 3\.0"):
        scores(repointed(wordnet_run, tmp_path, wordnet_version="2.1"))
