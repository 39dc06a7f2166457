"""Outside and human scores from side files, one a line or in mt-metrics-eval's layout."""

import json

import pytest

import cemt
from cemt.data.config import DataConfig, FilesConfig
from cemt.data.splits import input_files, iter_splits
from cemt.errors import InputError

BLOCKS = "refA\t1\nrefA\t1\nB\t-0.5\nB\tNone\nA\t2e-1\nA\t3\n"


@pytest.fixture
def systems(write):
    return {"path": write("A.txt", "a1\na2\n"), "format": "text", "systems": [write("B.txt", "b1\nb2\n")]}


def features(segments):
    return [[h.features for h in segment.hypotheses] for segment in segments]


@pytest.mark.parametrize("content", [BLOCKS, BLOCKS.replace("\t", " ") + "\n", "0,2\n-0.5\n3\n\n", "0.2\n-.5\n3\nNA"])
def test_both_layouts_give_the_same(systems, write, content):
    found = cemt.read(**systems, scores={"m": write("m", content)})
    assert features(found) == [[{"m": 0.2}, {"m": -0.5}], [{"m": 3}, None]]


def test_a_system_does_not_take_the_scores_of_an_earlier_version(write):
    record = {"hypotheses": [{"text": "", "system": system} for system in ("Llama-3", "Llama-3.1")]}
    found = cemt.read(write("r.jsonl", json.dumps(record)), scores={"m": write("m", "Llama-3\t1\n")})
    assert features(found) == [[{"m": 1}, None]]


def test_human_scores_may_be_in_blocks(systems, write):
    first, second = cemt.read(**systems, quality={"mqm": write("mqm", BLOCKS)})
    assert (first.hypotheses[1].quality, second.hypotheses[1].quality) == ({"mqm": -0.5}, None)


def test_a_selection_of_lines_is_found_by_its_ids(write):
    def read(*ids):
        lines = (json.dumps({"id": id, "hypotheses": [{"text": "", "system": "A"}]}) + "\n" for id in ids)
        scores = write("m", "".join(f"A\t{n}\n" for n in range(5)))
        return features(cemt.read(write("r.jsonl", "".join(lines)), scores={"m": scores}))

    assert read("3", 1) == [[{"m": 3}], [{"m": 1}]]
    for ids in ((1, 2), (1, 5), ("x", 3)):
        with pytest.raises(InputError, match=r"has 2 segments, but .* has 5 lines for each system"):
            read(*ids)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n2\n", "has 4 translations, but .*m has 2 lines"),
        ("1\nnan\n1\n1\n", "line 2: the score is nan"),
        ("comet\n1\n1\n1\n1\n", "line 1: expected a number, but found 'comet'"),
        ("C\t1\nC\t2\n", "has scores of C, but .* has the systems A.txt, B.txt"),
        ("A\t1\nA\t2\nB\t1\n", "one system has 1 lines, and another 2"),
        ("A\t1\nA\tx\n", "line 2 of A.txt: expected a number"),
    ],
)
def test_refusals(systems, write, content, message):
    with pytest.raises(InputError, match=message):
        list(cemt.read(**systems, scores={"m": write("m", content)}))


def test_training_on_files_takes_them(write):
    train, scores = write("t.csv", "source,translation\na,b\n"), write("t.comet", "0.7\n")
    config = DataConfig(name="files", train=str(train), files=FilesConfig(scores=["t.comet"]))
    assert features(segment for _, segment in iter_splits(config)) == [[{"comet": 0.7}]]
    assert scores in input_files(config)


def test_a_named_data_set_takes_them_in_the_order_of_its_export(cli, write):
    exported = [json.loads(line) for line in cli("convert", "data=sample").out.splitlines()]
    count = sum(len(record["hypotheses"]) for record in exported)
    scores = write("n", "".join(f"{n}\n" for n in range(count)))
    config = DataConfig(scores=[f"n:{scores}"])
    found = list(iter_splits(config))
    assert [h.features["n"] for _, segment in found for h in segment.hypotheses] == list(range(count))
    assert [(split, s.source) for split, s in found] == [(split, s.source) for split, s in iter_splits(DataConfig())]
    assert scores in input_files(config)
    again = cli("convert", "data=sample", "--scores", f"n:{scores}").out.splitlines()
    assert [json.loads(line) for line in again] == [segment.to_dict() for _, segment in found]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data=wmt", "unknown data set 'wmt'; choose from sample, mlqe_pe"),
        ("data=wmt23", "needs data.pair, one of en-de, zh-en"),
        ("data=sample pair=en-de", "takes only data.pair, data.root and data.url"),
        ("data=sample --languages en,de", "takes only --scores and --split"),
    ],
)
def test_refusals_of_a_named_data_set(cli, arguments, message):
    assert message in cli("convert", *arguments.split()).error
