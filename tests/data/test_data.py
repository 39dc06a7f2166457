import json
import logging
from collections import Counter
from importlib.resources import files

import msgspec
import pytest
from omegaconf import OmegaConf

from cemt.corpus.records import source_key
from cemt.data.config import DataConfig, FilesConfig
from cemt.data.splits import input_files, iter_splits
from cemt.errors import InputError


def records(sources, reference="r"):
    hypotheses = [{"text": "a"}, {"text": "b"}]
    return "".join(
        json.dumps({"source": s, "references": [reference], "hypotheses": hypotheses}) + "\n" for s in sources
    )


def own(**settings):
    return DataConfig("files", **{k: str(v) if k in ("train", "dev", "test") else v for k, v in settings.items()})


def split_of(config):
    return {segment.source: split for split, segment in iter_splits(config)}


@pytest.mark.parametrize("name", ["sample", "files", "mlqe_pe", "wmt22"])
def test_each_yaml_file_fits_the_schema(name):
    given = OmegaConf.create((files("cemt.conf") / "data" / f"{name}.yaml").read_text())
    merged = OmegaConf.to_container(OmegaConf.merge(OmegaConf.structured(DataConfig), given))
    assert msgspec.convert(merged, DataConfig) == DataConfig(name, pair=given.get("pair"))


def test_the_default_is_the_bundled_sample():
    assert {split for split, _ in iter_splits(DataConfig())} == {"train", "dev", "test"}


def test_held_out_parts_depend_on_the_source_alone(write):
    sources = [f"sentence {number}" for number in range(2000)]
    first = split_of(own(train=write("a.jsonl", records(sources)), holdout=0.25))
    changed = write("b.jsonl", records(sources[::-1], "other"))
    assert split_of(own(train=changed, test=write("t.jsonl", records("t")), holdout=0.25)) == {**first, "t": "test"}
    assert Counter(first.values()) == pytest.approx({"train": 1200, "dev": 300, "holdout": 500}, rel=0.15)


def test_held_out_parts_leave_every_fold_alike(write):
    config = own(train=write("a.jsonl", records(map(str, range(2000)))), dev_share=0.2)
    folds = Counter(source_key(segment) % 5 for split, segment in iter_splits(config) if split == "train")
    assert folds == pytest.approx(dict.fromkeys(range(5), 320), rel=0.2)


def test_a_given_dev_split_leaves_train_whole_and_lists_can_be_cut(write):
    config = own(train=write("a.jsonl", records(map(str, range(50)))), dev=write("b.jsonl", records("x")))
    config.max_hypotheses = 1
    assert Counter((split, len(s.hypotheses)) for split, s in iter_splits(config)) == {("train", 1): 50, ("dev", 1): 1}


@pytest.mark.parametrize("inside", ["", "mt"])
def test_side_files_lie_in_each_splits_folder(write, tmp_path, inside):
    paths = [
        write(f"{split}/{name}", f"{split} {name}\n") for split in ("train", "dev") for name in ("mt", "src", "pe")
    ]
    names = FilesConfig("mt", "src", ["pe"])
    config = own(train=tmp_path / "train" / inside, dev=tmp_path / "dev" / inside, format="text", files=names)
    assert [(split, s.source, s.references) for split, s in iter_splits(config)] == [
        ("train", "train src", ["train pe"]),
        ("dev", "dev src", ["dev pe"]),
    ]
    assert input_files(config) == paths


def test_a_lone_file_takes_side_files_from_the_working_folder(write, monkeypatch):
    monkeypatch.chdir(write("src", "here\n").parent)
    config = own(train=write("deep/mt", "a\n"), format="text", files=FilesConfig(source="src"))
    assert list(split_of(config)) == ["here"]


def test_one_side_file_cannot_serve_two_splits(write):
    config = own(train=write("a", "a"), dev=write("b", "b"), files=FilesConfig(source=str(write("src", "s"))))
    with pytest.raises(InputError, match="cannot belong to both"):
        input_files(config)


def test_xliff_trains_on_its_post_edits(write):
    unit = "<source>s</source><target>pe</target><alt-trans><target>mt</target></alt-trans>"
    ((_, segment),) = iter_splits(own(train=write("a.xlf", f"<xliff><trans-unit>{unit}</trans-unit></xliff>")))
    assert (segment.hypotheses[0].text, segment.references) == ("mt", ["pe"])


def test_extra_text_comes_last_without_the_datas_sources(write, caplog):
    extra = [
        write("a.tsv", "\ufeffone\teins\tcredit\nleak\tHELD  out\tcredit\n\n"),
        write("b.xlf", "<xliff><trans-unit><source>zwei</source><target>two</target></trans-unit></xliff>"),
        write("c.en", "three\n\n"),
    ]
    config = own(train=write("a.jsonl", records("a")), test=write("t.jsonl", records(["held out"])))
    config.extra, config.extra_columns = list(map(str, extra)), ["target", "source"]
    with caplog.at_level(logging.INFO, "cemt"):
        found = [(split, s.source, s.references, s.hypotheses[0].text) for split, s in iter_splits(config)][2:]
    assert found == [("extra", "eins", ["one"], ""), ("extra", "zwei", ["two"], ""), ("extra", None, ["three"], "")]
    assert "3 segments kept; 1 dropped" in caplog.text

    config.extra_sources = [str(write("c.de", "drei\nvier\n"))]
    assert list(split_of(config))[-1] == "drei"
    assert [path.name for path in input_files(config)[2:]] == ["a.tsv", "b.xlf", "c.en", "c.de"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (DataConfig("europarl"), "unknown data set"),
        (DataConfig(train="a.jsonl"), "data.train is a setting of data=files, but this run has data=sample"),
        (own(), "needs data.train"),
        (own(train="absent.jsonl"), r"absent.jsonl: no such file \(data.train\)"),
        (own(train="."), "data.files.hypotheses"),
        (own(train="empty"), "no segments for data.train"),
        (own(train="empty", holdout=0.9), "data.holdout must be at least 0 and below 0.85"),
        (DataConfig("mlqe_pe", pair="en-fr"), "one of en-de"),
        (DataConfig("mlqe_pe", pair="en-de", root="."), "has no data/direct-assessments"),
    ],
)
def test_bad_settings(write, monkeypatch, config, cause):
    monkeypatch.chdir(write("empty", "").parent)
    with pytest.raises(InputError, match=cause):
        list(iter_splits(config))


def test_tatoeba_as_extra_text(shared, write):
    config = own(train=write("a.jsonl", records("a")), extra=[str(shared / "tatoeba-zh-en" / "cmn.tsv.gz")])
    config.extra_columns = ["target", "source"]
    assert sum(split == "extra" for split, _ in iter_splits(config)) == 29_155
