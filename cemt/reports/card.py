"""What a model is: the meaning of correct, the input that it needs, how well it did, and what it relies on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import describe
from cemt.detector.detector import Detector
from cemt.estimator import folder
from cemt.estimator.estimator import Estimator
from cemt.estimator.manifest import Manifest
from cemt.estimator.pairs import UNSTATED
from cemt.features.catalogue import catalogue, resources_of
from cemt.features.feature import Feature
from cemt.features.judges import scorers_among
from cemt.files import StrPath
from cemt.models.frozen import FROZEN, unfrozen
from cemt.models.judges import Judges
from cemt.resources.embeddings import ENCODER
from cemt.tables import Estimate, Table
from cemt.training.results import print_metrics

_DETECTORS = {
    "lexical": "which knows the words of the training data's languages",
    "surface": "which knows no words, and so serves any language",
    "none": "so only the checks stop what is no translation",
}
_ADDS = (
    "adds: the IROC that is lost without the scorer, cross-validated on train, with a 95% interval. Of two scorers"
    " that say the same, neither adds anything: drop one, and train again."
)


def inspect(estimator: Estimator) -> dict[str, Any]:
    """The model's card, as `cemt inspect --json` prints it."""
    card = _card(estimator.manifest, estimator.features, estimator.detector, len(estimator.fitted_sources))
    model = estimator.predictor.serving("sentence") if "sentence" in estimator.manifest.levels else None
    return card | ({"scorers": model.contributions()} if isinstance(model, Judges) else {})


def inspect_folder(path: StrPath) -> dict[str, Any]:
    """The card of a saved model, without importing any code that it names."""
    manifest, _, _, training = folder.read(path, trust_code=True)
    built_in = [feature for feature in catalogue(manifest.outside_scores) if feature.name in manifest.features]
    return _card(manifest, built_in, Detector.from_model_arrays(training), len(training["sources"]))


def _card(manifest: Manifest, features: Sequence[Feature], detector: Detector | None, sources: int) -> dict[str, Any]:
    task, cuts = manifest.task, msgspec.to_builtins(manifest.all_cuts)
    needs = [
        f"lists of about {manifest.list_size:.0f} hypotheses" if need == "list" else describe(need)
        for need in manifest.requires
    ]
    if scorers := scorers_among(manifest.features):
        needs.append(f"any of the outside scores {', '.join(scorers)}")
    read = resources_of(features) | ({ENCODER.name: ENCODER} if manifest.resources.get("encoder") else {})
    outside = [resource.describe(manifest.resources) for resource in read.values()]
    outside += [
        f"the encoder {name}" for level in manifest.levels.values() if (name := unfrozen(level.model).get("encoder"))
    ]
    return {
        "levels": {
            level: {
                "correct": trained.meaning,
                "model": trained.model,
                "head": task.heads[level],
                "features": task.width(level) + len(task.categories_of(level)),
                "calibrated": trained.calibration is not None,
                "calibrated_for": list(trained.languages),
                "marked_below": trained.shown_threshold("mark"),
                "major_below": trained.shown_threshold("major"),
                "metrics": trained.metrics,
                "importance": msgspec.to_builtins(trained.importance),
            }
            for level, trained in manifest.levels.items()
        },
        "needs": ["the translation", *needs],
        "outside": list(dict.fromkeys(filter(None, outside))),
        "code": folder.outside_code(manifest),
        "datasets": list(manifest.datasets),
        "tokenizer": manifest.tokenizer,
        "fitted_sources": sources,
        "adapted_on": manifest.adapted_on,
        "detector": "none" if not detector else "lexical" if detector.is_lexical else "surface",
        "cut": next(iter(cuts.values())) if len(cuts) == 1 else None,
        "languages": cuts,
    }


def print_card(card: Mapping[str, Any]) -> None:
    levels = card["levels"]
    print("\n".join(_facts(card)), end="\n\n")
    measured = {level: trained["metrics"] for level, trained in levels.items() if trained["metrics"]}
    split = "test" if all("test" in splits for splits in measured.values()) else "dev"
    title = "Test" if split == "test" else "Dev (there was no test split, and the model is tuned on dev)"
    title += ", before cemt calibrate" if card["adapted_on"] else ""
    print_metrics({level: splits[split] for level, splits in measured.items()}, title)
    importances = {level: trained["importance"] for level, trained in levels.items() if trained["importance"]}
    if "scorers" in card:
        print(_scorers_table(card["scorers"]).render(), end="")
    elif any(importance["families"] for importance in importances.values()):
        print("Importance: the IROC lost on dev when a family or group of features is shuffled")
        for kind, heading in (("families", "family"), ("groups", "group")):
            names = dict.fromkeys(name for importance in importances.values() for name in importance[kind])
            rows = [[name, *(importance[kind].get(name) for importance in importances.values())] for name in names]
            print(f"\n{Table([heading, *importances], rows).render()}", end="")


def _facts(card: Mapping[str, Any]) -> Iterator[str]:
    for level, trained in card["levels"].items():
        yield f"A {LEVELS[level].noun} is correct if {trained['correct']}."
    yield f"Input:      {', '.join(card['needs'])}"
    yield f"Tokeniser:  {card['tokenizer']}"
    if card["outside"]:
        yield f"Also needs: {', '.join(card['outside'])}"
    if card["code"]:
        yield f"Runs:       {', '.join(card['code'])}, from outside cemt; other verbs need --trust-code"
    for level, trained in card["levels"].items():
        noun = LEVELS[level].noun
        yield f"{noun.capitalize() + 's:':11} {', '.join(_level_facts(trained, noun, 'scorers' in card))}"
    if card["datasets"]:
        yield f"Data sets:  {', '.join(card['datasets'])}"
    adapted = f", and last calibrated on {card['adapted_on']:,} segments" if card["adapted_on"] else ""
    yield f"Fitted to:  {card['fitted_sources']:,} sources{adapted}"
    yield f"Detector:   {card['detector']}, {_DETECTORS[card['detector']]}"
    for pair, cut in card["languages"].items():
        yield f"Cut:        {'' if pair == UNSTATED else f'{pair}: '}{'; '.join(_cut_facts(cut))}"
    if not card["languages"]:
        yield "Cut:        none; cemt sample says what to mark, and cemt threshold proves one from the marks"


def _level_facts(trained: Mapping[str, Any], noun: str, calibrates_itself: bool) -> Iterator[str]:
    yield unfrozen(trained["model"])["_target_"].rpartition(".")[2]
    yield f"{trained['head']} head"
    yield f"{trained['features']} {noun} features"
    if trained["calibrated_for"]:
        yield f"calibrated for {' and '.join(trained['calibrated_for'])}"
    else:
        yield "calibrated" if trained["calibrated"] or calibrates_itself else "uncalibrated"
    if trained["model"]["_target_"] == FROZEN:
        yield "unchanged from the model that it was adapted from"
    if trained["marked_below"] is not None:
        yield f"marked as doubtful below {trained['marked_below']:.3f}"
    if trained["major_below"] is not None:
        yield f"and as a major error below {trained['major_below']:.3f}"


def _cut_facts(cut: Mapping[str, Any]) -> Iterator[str]:
    yield f"{cut['confidence']:.4f}, for a precision of {cut['precision']:g} at {100 * cut['level']:g}% confidence"
    yield f"it accepted {cut['coverage']:.1%} of {cut['segments']:,} segments"
    if cut["meaning"]:
        yield f"correct if {cut['meaning']}"
    if cut["judge"]:
        yield f"with the judge {cut['judge']}"
    if cut["refuted"]:
        yield f"REFUTED by the audit of {cut['refuted']}"


def _scorers_table(scorers: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = [
        [
            name,
            "higher" if scorer["higher_is_better"] else "lower",
            Estimate(scorer["present"], form=".0%"),
            scorer["alone"],
            Estimate(scorer["adds"], tuple(scorer["adds_interval"]), "+.3f"),
        ]
        for name, scorer in scorers.items()
    ]
    return Table(["scorer", "better is", "present", "IROC alone", "adds"], rows, notes=[_ADDS])
