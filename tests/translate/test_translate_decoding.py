import pytest
import torch

from cemt.corpus.records import Hypothesis, Segment
from cemt.errors import InputError
from cemt.translate import Search, force, load, translate

LANGUAGES = {"m2m": ("en", "de"), "nllb": ("eng_Latn", "deu_Latn"), "mbart": ("en_XX", "de_DE"), "marian": (None, None)}


def pair(source, *texts):
    return Segment(id="x", source=source, hypotheses=[Hypothesis(text) for text in texts])


def forced(system, source, text, **options):
    return next(force(system, [pair(source, text)], **options)).hypotheses[0]


def texts(segment):
    return [hypothesis.text for hypothesis in segment.hypotheses]


def multilingual(tiny, kind):
    return load(tiny[kind], source_language=LANGUAGES[kind][0], target_language=LANGUAGES[kind][1])


def test_a_beam_gives_distinct_translations_best_first(t5):
    [segment] = translate(t5, [pair("The house is small.")], Search(nbest=4))
    scores = [h.score for h in segment.hypotheses]
    assert texts(segment)[0] == "Das Haus ist klein."
    assert len(set(texts(segment))) == 4
    assert scores == sorted(scores, reverse=True)
    for h in segment.hypotheses:
        assert len(h.logprobs) == len(h.pieces) + 1
        assert h.score == pytest.approx(sum(h.logprobs))


def test_logprobs_are_those_the_model_had_while_it_generated(t5):
    inputs = t5.tokenizer("translate English to German: The house is small.", return_tensors="pt")
    own = t5.model.generate(
        **inputs, decoder_start_token_id=0, max_new_tokens=20, output_logits=True, return_dict_in_generate=True
    )
    expected = [
        step[0].log_softmax(-1)[token].item() for step, token in zip(own.logits, own.sequences[0, 1:], strict=True)
    ]
    [segment] = translate(t5, [pair("The house is small.")], Search(beam=1))
    assert segment.hypotheses[0].pieces == ["▁Das", "▁Haus", "▁ist", "▁klein", "."]
    assert segment.hypotheses[0].logprobs == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["t5", "gpt2"])
def test_forcing_each_translation_alone_reproduces_a_batched_search(name, request):
    system = request.getfixturevalue(name)
    sources, search = [pair("No."), pair("Thank you very much.")], Search(nbest=2, beam=2, max_length=5)
    found = list(translate(system, sources, search))
    assert texts(found[0]) == texts(next(translate(system, sources[:1], search)))
    for segment in found:
        for h in segment.hypotheses:
            again = forced(system, segment.source, h.text)
            assert again.pieces == h.pieces
            assert again.logprobs == pytest.approx(h.logprobs, abs=1e-3)


def test_a_language_model_continues_the_prompt_and_ends_at_the_line(gpt2, caplog):
    ids = gpt2.tokenizer("English: Yes.\nGerman: Ja.\nEnglish: No.\nGerman: Nö.\n", return_tensors="pt").input_ids
    with torch.no_grad():
        expected = gpt2.model(ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])[-4:, 0]
    h = forced(gpt2, "No.", "Nö.")
    assert h.pieces == ["ĠN", "Ã¶", "."]
    assert h.logprobs == pytest.approx(expected.tolist(), abs=1e-3)
    [segment] = translate(gpt2, [pair("No.")], Search(beam=1, max_length=12))
    assert texts(segment)[0] and "\n" not in texts(segment)[0]
    assert "cut short" not in caplog.text


def test_a_chat_model_is_asked_through_its_template(tiny):
    system = load(tiny["chat"], prompt="Translate {this}: {source}")
    ids = system.tokenizer("<user>Translate {this}: No<bot>Nein<|endoftext|>", return_tensors="pt").input_ids
    with torch.no_grad():
        expected = system.model(ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])[-3:, 0]
    assert forced(system, "No", "Nein").logprobs == pytest.approx(expected.tolist(), abs=1e-4)


@pytest.mark.parametrize("kind", LANGUAGES)
def test_the_target_language_steers_the_decoder_but_is_no_piece(tiny, kind):
    system = multilingual(tiny, kind)
    inputs = system.tokenizer("das", text_target="gut", return_tensors="pt")
    with torch.no_grad():
        logs = system.model(**inputs).logits[0].log_softmax(-1).gather(1, inputs.labels.T)[:, 0].tolist()
    h = forced(system, "das", "gut")
    assert h.pieces == ["▁", "g", "u", "t"]
    assert h.logprobs == pytest.approx(logs[:5] if kind == "mbart" else logs[-5:], abs=1e-4)
    [segment] = translate(system, [pair("das")], Search(nbest=8, sample=True, max_length=6))
    assert set() < set("".join(texts(segment))) <= set("das ist gut")


def test_samples_follow_the_seed_and_leave_the_global_generator_alone(tiny):
    system, state = multilingual(tiny, "marian"), torch.get_rng_state()
    first, same, other = (
        texts(next(translate(system, [pair("das")], Search(nbest=6, sample=True, seed=seed, max_length=8))))
        for seed in (1, 1, 2)
    )
    assert first == same != other
    assert len(first) == 6
    assert torch.equal(state, torch.get_rng_state())


def test_the_temperature_changes_the_draws_but_not_their_logprobs(t5):
    [segment] = translate(t5, [pair("Good evening.")], Search(nbest=2, sample=True, temperature=0.01))
    assert texts(segment)[0] == texts(segment)[1]
    assert segment.hypotheses[0].score == pytest.approx(forced(t5, "Good evening.", texts(segment)[0]).score, abs=1e-3)


def test_top_logprobs_show_a_better_piece_where_there_is_one(t5):
    h = forced(t5, "The house is small.", "Das Haus ist groß.", top_logprobs=3)
    assert [len(top) for top in h.top_logprobs] == [3] * len(h.logprobs)
    assert h.top_logprobs[1][0] == h.logprobs[1]
    assert h.top_logprobs[3][0] > h.logprobs[3] + 3


def test_forcing_changes_only_the_scores_of_a_copy(t5):
    given = Hypothesis("Ein Hund", 5.0, words=["Ein", "Hund"], tags=["OK", "BAD"], quality={"da": 1}, meta=[1])
    segment = Segment(id=7, source="A cat", references=["r"], hypotheses=[given, Hypothesis("Eine Katze")], meta={})
    segment.origin = "a.xlf, unit 7"
    before = segment.to_dict()
    [scored] = force(t5, [segment], batch_size=1)
    assert segment.to_dict() == before
    assert scored.origin == segment.origin
    assert scored.hypotheses[0].score < scored.hypotheses[1].score < 0
    after = scored.to_dict()
    for h in (*before["hypotheses"], *after["hypotheses"]):
        for key in ("score", "pieces", "logprobs"):
            h.pop(key, None)
    assert after == before


def test_reaching_the_length_limit_warns(t5, caplog):
    list(translate(t5, [pair("The house is small.")], Search(beam=1, max_length=3)))
    assert "segment x: 1 of 1 translations reached the limit of 3 pieces" in caplog.text


def test_a_source_longer_than_in_training_warns(t5, caplog):
    forced(t5, "a " * 260, "ein")
    assert "the model was trained on 512" in caplog.text


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("das " * 20, "gut", "81 pieces of the model's 64"),
        ("das", "gut " * 16, "room for 63"),
        (None, "gut", "no source"),
    ],
)
def test_what_the_model_cannot_read_is_refused(tiny, source, text, message):
    with pytest.raises(InputError, match=f"segment x: .*{message}"):
        forced(multilingual(tiny, "marian"), source, text)
