import json
import random

import jiwer
import pytest

import cemt
from cemt import Hypothesis, InputError, Segment
from cemt.corpus.chunk import Chunk
from cemt.labels.config import SentenceLabels, WordLabels


@pytest.fixture(scope="module")
def segments():
    rng = random.Random(0)

    def text():
        return " ".join(rng.choices("abcde", k=rng.randint(1, 9)))

    return [Segment(id=n, references=[text()], hypotheses=[Hypothesis(text())]) for n in range(300)]


def test_the_counts_are_jiwers(segments):
    for segment, found in zip(segments, cemt.align(segments), strict=True):
        expected = jiwer.process_words(segment.references[0], segment.hypotheses[0].text)
        for count in ("hits", "substitutions", "deletions", "insertions"):
            assert getattr(found, count) == getattr(expected, count)


def test_the_fast_path_labels_what_people_are_shown(segments):
    chunk, shown = Chunk(segments, "unicode"), list(cemt.align(segments))
    hits = [step.operation == "hit" for found in shown for step in found.steps for _ in step.hypothesis]
    assert WordLabels("wer").values(chunk, segments).tolist() == hits
    assert SentenceLabels("werg").values(chunk, segments) == pytest.approx(
        [a.edits / (a.edits + a.hits) for a in shown]
    )


def test_the_command_shows_the_nearest_reference_and_sums_up(cli, write):
    record = {"id": "x", "references": ["no such thing at all", "The cat sat"], "hypotheses": [{"text": "the dog sat"}]}
    path = write("in.jsonl", json.dumps(record))
    ran = cli("align", path)
    assert ran.out.split("\n")[:4] == ["segment x", "REF: the cat sat", "HYP: the dog sat", "           S"]
    assert "1 substitutions, 0 deletions, 0 insertions in 3 reference words: WER 33.3%" in ran.err
    assert json.loads(cli("align", path, "--cased", "--json").out)["substitutions"] == 2


def test_a_segment_without_references_is_named():
    with pytest.raises(InputError, match="segment 7: no references"):
        list(cemt.align([Segment(id=7, hypotheses=[Hypothesis("a")])]))
