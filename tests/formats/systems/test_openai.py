import json
import math

import pytest

from cemt.errors import InputError
from cemt.formats.reading import read


def token(text, logprob, top=()):
    raw = list(text) if isinstance(text, bytes) else None
    return {"token": str(text), "logprob": logprob, "bytes": raw, "top_logprobs": [{"logprob": each} for each in top]}


def completion(text, *tokens):
    choice = {"message": {"content": text}, "logprobs": {"content": tokens} if tokens else None}
    return {"id": "c", "choices": [choice]}


def batch(request, text):
    return json.dumps({"custom_id": request, "response": {"body": completion(text)}, "error": None}) + "\n"


def only(write, document):
    (segment,) = read(write("out.json", json.dumps(document, indent=1)), "openai")
    return segment.hypotheses[0]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([completion("a"), completion("b")]),
        json.dumps([completion("a"), completion("b")], indent=2),
        f"{json.dumps(completion('a'))}\n\n{json.dumps(completion('b'))}\n",
        batch("line-9", "a") + batch("line-10", "b"),
    ],
)
def test_containers(write, content):
    segments = read(write("out", content), "openai", source=write("source", "x\ny\n"))
    assert [(s.source, s.hypotheses[0].text) for s in segments] == [("x", "a"), ("y", "b")]


def test_a_character_split_over_tokens_keeps_its_bytes(write):
    hypothesis = only(write, completion("a你", token(b"a\xe4\xbd", -1, [-1, -2]), token(b"\xa0", -0.5, [-0.5])))
    assert hypothesis.pieces == ["a<0xE4><0xBD>", "<0xA0>"]
    assert (hypothesis.score, hypothesis.top_logprobs) == (-1.5, [[-1, -2], [-0.5]])


def test_an_unlisted_token_gets_its_upper_bound(write):
    hypothesis = only(write, completion("ab", token("a", -9999.0, [-0.1, -7, -9999.0]), token("b", -9999.0)))
    assert hypothesis.logprobs == [-7, -math.log(21)]
    assert hypothesis.top_logprobs == [[-0.1, -7], []]


def test_a_printed_stop_token_is_the_end_of_the_sentence(write):
    hypothesis = only(write, completion("a", token("a", -1), token("<|im_end|>", -2)))
    assert (hypothesis.pieces, hypothesis.logprobs, hypothesis.top_logprobs) == (["a"], [-1, -2], None)


def test_choices_are_a_list_without_ranks_and_a_refusal_is_empty(write):
    choices = [{"message": {"content": "a"}, "finish_reason": "length"}, {"message": {"content": None}}]
    (segment,) = read(write("out", json.dumps({"choices": choices})), "openai")
    assert [(h.text, h.meta) for h in segment.hypotheses] == [("a", {"finish_reason": "length"}), ("", None)]
    assert not segment.ranked


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (batch("r1", "a") + batch("r1", "b"), "line 2: a second reply to r1"),
        (json.dumps(completion("a\ud83d")), r"line 1: \\ud83d is a lone surrogate"),
        ('{"error": {"message": "quota"}}', "line 1: the request failed.*quota"),
        ('{"hypotheses": []}', "line 1: not a chat completion"),
        (json.dumps(completion("a", token("a", -math.inf))), "line 1: -Infinity is not allowed"),
        (json.dumps(completion("a", token("a", 0.9))), "line 1: .*not probabilities"),
    ],
)
def test_faults(write, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read(write("out", content), "openai", source=write("source", "x\ny\n")))


def test_the_published_example(shared):
    (segment,) = read(shared / "formats" / "openai" / "chat-completion.json", "openai")
    (hypothesis,) = segment.hypotheses
    assert "".join(hypothesis.pieces) == hypothesis.text
    assert [top[0] for top in hypothesis.top_logprobs] == hypothesis.logprobs
