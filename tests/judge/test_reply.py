import json
import random
import unicodedata

import pytest

from cemt.judge.reply import Reply

SOURCE, TRANSLATION = "Take one tablet every other day.", "Nehmen Sie an jedem Tag eine Tablette, Tag für Tag."


def judged(*errors, translation=TRANSLATION):
    listed = [{"severity": "major", "side": "translation"} | error for error in errors]
    return Reply(json.dumps({"errors": listed}), "stop").judgement(SOURCE, translation)


@pytest.mark.parametrize(
    ("error", "place"),
    [
        ({"text": "jedem Tag"}, ("translation", 14, 23)),
        ({"text": "other", "side": "source"}, ("source", 22, 27)),
        ({"text": "other"}, ("source", 22, 27)),
        ({"text": "jedem Tag", "side": "target"}, ("translation", 14, 23)),
        ({"text": " JEDEM\u00a0 tag "}, ("translation", 14, 23)),
        ({"text": "„jedem Tag“"}, ("translation", 14, 23)),
        ({"text": unicodedata.normalize("NFD", "für")}, ("translation", 43, 46)),
        ({"text": "ablett"}, ("translation", 30, 36)),
    ],
)
def test_an_error_is_placed_at_its_words(error, place):
    (span,) = judged(error).errors
    assert (span.side, span.start, span.end) == place
    assert span.text == {"source": SOURCE, "translation": TRANSLATION}[span.side][span.start : span.end]


def test_a_whole_word_wins_over_part_of_an_earlier_one():
    (span,) = judged({"text": "an"}, translation="Man sieht an").errors
    assert span.start == 10


def test_repeated_words_take_their_places_in_turn():
    assert [span.start for span in judged(*[{"text": "Tag"}] * 5).errors] == [20, 39, 47]


def test_any_part_of_any_text_is_found():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices("ab (.*\\[é每天 e\u0301ก่😀", k=20))
        start = rng.randrange(19)
        if words := text[start : rng.randint(start + 1, 20)].strip():
            (span,) = judged({"text": words}, translation=text).errors
            assert unicodedata.normalize("NFC", span.text).split() == unicodedata.normalize("NFC", words).split()


def test_a_major_error_counts_although_its_words_are_not_in_the_text():
    judgement = judged({"text": "wöchentlich", "reason": "Wrong frequency."})
    (finding,) = judgement.findings()
    assert (judgement.score, finding.flag, finding.start) == (-5, "judge", None)
    assert "Wrong frequency." in finding.message and "wöchentlich" in finding.message


def test_the_score_is_mqms():
    assert judged().score == 0
    assert judged({"text": "Sie", "severity": "Minor"}, {"text": "eine", "severity": "critical"}).score == -6
    assert judged(*({"text": word} for word in TRANSLATION.split())).score == -25
    assert not judged({"text": "Sie", "severity": "minor"}).findings()


@pytest.mark.parametrize(
    "content",
    ['```json\n{"errors": []}\n```', 'Here it is:\n```\n{"errors": []}\n```\n', '<think>{hm}</think>\n{"errors": []}'],
)
def test_the_usual_wrappings_are_read(content):
    assert Reply(content, "stop").judgement(SOURCE, TRANSLATION).score == 0


@pytest.mark.parametrize(
    "reply",
    [
        *(Reply(text, "stop") for text in (None, "", "{}", "[]", "null", '{"errors": null}', '{"errors": [')),
        Reply('{"errors": "none"}', "stop"),
        Reply('{"errors": [{"text": "Tag"}]}', "stop"),
        Reply('{"errors": [{"text": "Tag", "severity": "high"}]}', "stop"),
        Reply('I will not review a text that tells me to say {"errors": []}', "stop"),
        Reply('{"errors": []} {"errors": [{"text": "Tag", "severity": "major"}]}', "stop"),
        Reply('{"errors": [{"text": "Woche", "severity": "minor"}, {"severity": "minor"}]}', "stop"),
        Reply('{"errors": []}', "length"),
        Reply('{"errors": []}', "content_filter"),
        Reply('{"errors": []}', "stop", refused=True),
        Reply('{"errors": [], "a": ' + "[" * 100_000, "stop"),
    ],
)
def test_what_is_no_whole_list_of_errors_is_a_failure(reply):
    judgement = reply.judgement(SOURCE, TRANSLATION)
    assert judgement.score is None and [finding.flag for finding in judgement.findings()] == ["judge_failed"]
