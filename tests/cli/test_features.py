import json
from pathlib import Path

from cemt.features.catalogue import catalogue


def test_each_feature_is_listed_once_with_level_groups_and_description(cli):
    header, _, *rows = cli("features").out.splitlines()
    assert header.split() == ["name", "level", "family", "groups", "needs", "resources", "description"]
    assert sorted(row.split()[0] for row in rows) == sorted(feature.name for feature in catalogue(["NAME"]))
    assert "length sentence target BI T Words in the translation" in [" ".join(row.split()) for row in rows]


def test_one_level_as_json(cli):
    listed = {entry["name"]: entry for entry in json.loads(cli("features", "--level", "word", "--format", "json").out)}
    assert {entry["level"] for entry in listed.values()} == {"word"}
    assert listed["source_rank"]["needs"] == ["list", "rank", "source"]


def test_the_manual_is_current(cli):
    manual = (Path(__file__).parents[2] / "docs" / "features.md").read_text()
    table = manual[manual.index("| name | level |") :]
    assert table == cli("features", "--format", "markdown").out, (
        "replace its table by `cemt features --format markdown`"
    )
