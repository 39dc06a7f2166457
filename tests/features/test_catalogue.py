import logging
from dataclasses import dataclass

import pytest
from msgspec import convert

import cemt
from cemt import Hypothesis, InputError, Segment
from cemt.corpus.chunk import Chunk
from cemt.features import Context, Family
from cemt.features.catalogue import catalogue, select
from cemt.settings import FeatureConfig
from tests.features.definitions.world import RECORDS

FEATURES = {feature.name: feature for feature in catalogue(["NAME"]) if feature.family != "judges"}

# What Blatz et al. (2004) name, member by member; then what Ueffing and Ney (2007) add
PAPER = {
    "sentence": {
        "the decoder's feature functions": "decoder.NAME score",
        "search statistics": "list_size score_spread list_repeats",
        "rank, and score ratio to the best": "rank score_ratio",
        "mean hypothesis length": "list_mean_length",
        "list words over source length": "list_words_per_source_word",
        "distance to the centre hypothesis": "centre_distance",
        "n-gram and word frequencies within the list": "list_2gram_frequency mean_any_frequency",
        "source length": "source_length",
        "shares by frequency quartile": " ".join(f"source_{n}grams_quartile{q}" for n in "123" for q in "1234"),
        "source trigram LM": "source_lm",
        "target LM, external and from the list": "target_lm sum_arpa_lm mean_list_lm",
        "parenthesis and quotation matching": "unmatched_parentheses unmatched_quotes",
        "Model 1 both ways": "sum_model1 reverse_model1",
        "monotonicity": "monotonicity",
        "agreement on each source word's translation": "mean_source_posterior mean_wordnet_similarity",
    },
    "word": {
        "phrase pair and rule": "phrase_pair by_rule",
        "Model 1": "model1",
        "the nine": " ".join(
            f"{a}_{b}" for a in ("any", "source", "target") for b in ("frequency", "rank", "posterior")
        ),
        "WordNet": "wordnet_similarity wordnet_senses wordnet_top_senses",
        "syntax and count": "unmatched_mark occurrences",
        "2007": "window_posterior levenshtein_posterior count_posterior model1_max",
    },
}


def chosen(**settings):
    return {feature.name for feature in select(list(FEATURES.values()), FeatureConfig(**settings))}


@pytest.mark.parametrize("level", PAPER)
def test_every_feature_of_the_paper_is_there(level):
    assert {FEATURES[name].level for names in PAPER[level].values() for name in names.split()} == {level}


def test_a_view_adds_to_its_family_and_keeps_its_declarations_to_itself():
    family = Family("own", ("BD", "T"), needs=["list"])
    family.having(groups=("BD", "ST"), needs=["score"]).word("a", "A", len, needs=["rank"])
    family.word("b", "B", len)
    assert [(feature.name, feature.groups, feature.needs) for feature in family] == [
        ("a", ("BD", "ST"), ("list", "score", "rank", "source")),
        ("b", ("BD", "T"), ("list",)),
    ]


def test_the_groups_divide_the_features_twice():
    assert chosen(groups=["Base"]) < chosen(groups=["bd"])
    for division in (["BD", "BI"], ["S", "T", "ST"]):
        assert sorted(name for group in division for name in chosen(groups=[group])) == sorted(FEATURES)


def test_selections_add_up_and_exclusions_come_last():
    assert chosen(names=["any_*", "rank"]) == {"any_frequency", "any_rank", "any_posterior", "rank"}
    assert chosen(groups=["S"], families=["arpa"], names=["rank"]) == {
        name for name, f in FEATURES.items() if "S" in f.groups or f.family == "arpa" or name == "rank"
    }
    assert chosen(names=["length", "rank", "score", "lm", "model1"], exclude=["nbest", "Base", "l?"]) == {
        "length",
        "model1",
    }
    assert chosen(names=["decoder.*", "any_rank"], exclude=["list"]) == {"decoder.NAME", "decoder.NAME.per_word"}


@pytest.mark.parametrize("key", ["groups", "families", "names", "exclude"])
def test_a_word_that_selects_nothing_is_an_error(key):
    with pytest.raises(InputError, match=f"features.{key} has 'nbset'"):
        chosen(**{key: ["nbset"]})


@pytest.fixture(scope="module")
def estimator(world_run):
    return cemt.load(world_run)


def computed(estimator, segment, group):
    """The group's features, for the segment's first hypothesis."""
    context = Context(Chunk([segment], "none"), estimator.resources, estimator.manifest.provided)
    rows = {"sentence": 1, "word": len(context.words[0]), "source_word": len(context.source_words[0])}
    names = chosen(groups=[group], exclude=["wordnet"])
    values = {name: (1.0 * FEATURES[name].compute(context)[: rows[FEATURES[name].level]]).tolist() for name in names}
    return {(name, row): value for name, column in values.items() for row, value in enumerate(column)}


@pytest.mark.parametrize("group", ["BI", "S", "T"])
def test_a_feature_sees_only_what_its_group_says(estimator, group):
    segment, other = (convert(RECORDS["test"][-1], Segment) for _ in range(2))
    if group == "BI":
        other.hypotheses = [Hypothesis(other.hypotheses[0].text)]
    elif group == "S":
        other.hypotheses = [Hypothesis(" ".join("(" for _ in other.hypotheses[0].text.split()))]
    else:
        other.source = "Berlin Berlin 7 7 7 Wagen Wagen ? ? ?"
    assert computed(estimator, segment, group) == pytest.approx(computed(estimator, other, group), abs=1e-4)


def test_a_feature_sees_a_source_that_is_copied_as_its_translation(estimator):
    segment = Segment(source="der Hund läuft 。", hypotheses=[Hypothesis("Der Hund läuft .")])
    assert computed(estimator, segment, "BI")["copied_share", 0] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"alignment": [(0, 99)]}, r"alignment has \[0, 99\], for \d source and \d+ target words"),
        ({"phrases": [(1, 0, 0, 0)]}, r"phrases has \[1, 0, 0, 0\]"),
    ],
)
def test_indices_outside_the_words_are_refused(estimator, change, cause):
    record = RECORDS["test"][0]
    with pytest.raises(InputError, match=f"segment 3: {cause}"):
        list(estimator.score([convert(record | {"id": 3, "hypotheses": [record["hypotheses"][0] | change]}, Segment)]))


def test_features_that_the_data_does_not_allow_are_off_with_a_reason(toy, tmp_path, caplog):
    records = toy.records("train")
    del records[0]["hypotheses"][0]["score"]
    with caplog.at_level(logging.INFO, "cemt"):
        estimator = cemt.train([*toy.write(tmp_path, train=records), "model=raw"])
    assert caplog.text.count("1 of 320 training hypotheses lack a score") == 1
    assert {"score", "any_posterior"}.isdisjoint(estimator.manifest.features)
    assert {"rank", "any_frequency", "count_posterior"} <= set(estimator.manifest.features)


def test_the_posterior_scale_is_tuned_on_dev(toy, tmp_path):
    def tuned(sign):
        dev = toy.records("dev")
        for h in (h for record in dev for h in record["hypotheses"]):
            h["score"] = sign * 5.0 * h["tags"].count("BAD")
        overrides = [*toy.write(tmp_path, dev=dev, test=None), "model=raw", "word=none"]
        return cemt.train(overrides).manifest.resources["posterior_scale"]

    assert tuned(+1) <= 0.03 < 0.1 <= tuned(-1)


def test_a_family_may_be_a_dataclass_with_settings_of_its_own():
    @dataclass
    class Shapes(Family):
        needs: int = 3

        def __post_init__(self):
            super().__init__("shapes", ("BI", "T"))
            self.word("letters", "Letters in the word", lambda context: context.target.each(len))

    assert [(feature.family, feature.needs) for feature in Shapes(needs=4)] == [("shapes", ())]
