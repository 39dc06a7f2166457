import logging

import pytest

import cemt
from cemt.decisions.tally import Split, Volume, volume_of
from cemt.decisions.triage import Triage


@pytest.mark.parametrize(
    "text, words",
    [
        ("Don't re-open it, please.", 4),
        ("Pay $1,000.50 – or 5\u00a0% ...", 4),
        ("« Oui ! »", 1),
        ("wait—now", 2),
        ("See https://example.org/a?b=1", 2),
        ("请打开文件。", 5),
        ("在Windows、Linux上", 4),
        ("コーヒーを2杯", 7),
        ("น้ำดี", 3),
        ("파일을 여세요", 2),
        ("यह अच्छा है।", 3),
        ("Cafe\u0301 Donau\u00adschiff", 2),
        (" … ", 0),
    ],
)
def test_words_are_counted_as_cat_tools_do(text, words):
    assert volume_of(text, "") == words


def test_a_job_in_parts_is_summed_up_by_file_and_in_all(text_run, caplog):
    def segment(file, source, text):
        return cemt.Segment(source=source, hypotheses=[cemt.Hypothesis(text)], file=file)

    job = Triage(cemt.load(text_run), confidence=0)
    list(job([segment("a.xlf", "kara kase kati", "béch béll bénd"), segment("a.xlf", "lora lose", "")]))
    list(job([segment("b.xlf", "mira", "")]))
    assert job.tally.total == Split(accept=Volume(1, 3), review=Volume(2, 3))
    with caplog.at_level(logging.INFO, "cemt"):
        job.sum_up()
    assert caplog.messages[-1].splitlines() == [
        "a.xlf: 1 to accept and 1 to review; in source words, 3 and 2 (40%)",
        "b.xlf: 0 to accept and 1 to review; in source words, 0 and 1 (100%)",
        "in all: 1 to accept and 2 to review; in source words, 3 and 3 (50%)",
        "flagged: 2 empty",
        "the cut is 0.0, which guarantees nothing",
    ]
