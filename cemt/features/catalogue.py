"""The features that exist, those that a configuration selects, and those of them that a run can compute."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from cemt.corpus.levels import LEVELS
from cemt.corpus.profile import Profile
from cemt.errors import InputError, did_you_mean
from cemt.features import base, judges
from cemt.features.feature import Feature
from cemt.labels.config import Labels
from cemt.plugins import arguments, build, locate
from cemt.resources.resource import Resource, closure
from cemt.settings import FeatureConfig

logger = logging.getLogger(__name__)

# The modules of this package that have a `features()`, in the order of their columns
_FAMILIES = (
    *("base", "nbest", "posterior", "source", "target", "translation", "surface", "phrase", "logprob"),
    *("prior", "wordnet", "arpa", "encoder", "coverage"),
)
_RETIRED = ("tagger",)  # saved models may have them, and new runs do not


def declared(spec: Mapping[str, Any], where: str) -> list[Feature]:
    """The features of a `_target_`: a subclass of Feature, or a function that returns a Family or a list."""
    target = locate(spec, where)
    if isinstance(target, type):
        features = [build(spec, Feature, where)]
    else:
        found = target(**arguments(target, spec, where)) if callable(target) else None
        if not isinstance(found, Iterable):
            raise InputError(f"{where}: {spec['_target_']} is no Feature, and no function that returns features")
        features = list(found)
    for feature in features:
        if missing := [name for name in ("name", "level", "groups", "description") if not hasattr(feature, name)]:
            raise InputError(f"{where} declares no {', '.join(missing)}")
        if feature.level not in LEVELS or (feature.categorical and not LEVELS[feature.level].categorical):
            raise InputError(f"{where}: the level is one of {', '.join(LEVELS)}, and word if it is categorical")
    return features


def catalogue(
    outside_scores: Sequence[str] = (), extra: Mapping[str, Mapping[str, Any]] | None = None, retired: bool = False
) -> list[Feature]:
    """The features for the names under the data's `features`, the built-in ones, and those from outside."""
    specs = {name: {"_target_": f"cemt.features.{name}.features"} for name in _FAMILIES + _RETIRED * retired}
    outside = {f"features.extra.{key}": spec for key, spec in (extra or {}).items()}
    features = [feature for name in outside_scores for feature in base.outside_score(name)]
    features += [feature for where, spec in (specs | outside).items() for feature in declared(spec, where)]
    features += judges.outside_scores(outside_scores)
    if repeated := [name for name, count in Counter(f.name for f in features).items() if count > 1]:
        raise InputError(f"two features are named {repeated[0]}")
    return features


def resources_of(features: Iterable[Feature]) -> dict[str, Resource]:
    """The resources that these features read, by name."""
    return closure(resource for feature in features for resource in feature.resources)


def _matches(feature: Feature, key: str, word: str) -> bool:
    """Whether a word under `features.KEY` means this feature. `exclude` takes a word of any kind, and "list"."""
    groups = [group.lower() for group in feature.groups]
    matches = {
        "groups": word.lower() in groups or (word.lower() == "bd" and "base" in groups),
        "families": feature.family == word,
        "names": fnmatchcase(feature.name, word),
    }
    if key == "exclude":
        return "list" in feature.needs if word == "list" else any(matches.values())
    return matches[key]


def select(features: Sequence[Feature], config: FeatureConfig) -> list[Feature]:
    """What the configuration asks for, whether or not the data allows it."""

    def listed(key: str) -> set[str]:
        names = set()
        for word in getattr(config, key):
            if not (matched := {f.name for f in features if _matches(f, key, word)}):
                hint = did_you_mean(word, {term for f in features for term in (f.name, f.family, *f.groups)})
                raise InputError(
                    f"features.{key} has {word!r}, which matches no feature (`cemt features` lists them){hint}"
                )
            names |= matched
        return names

    if judges.FAMILY in config.families and not any(f.family == judges.FAMILY for f in features):
        raise InputError("preset=judges weighs outside scores, and the training data has none under `features`")
    usual = {f.name for f in features if f.family != judges.FAMILY}
    wanted = listed("groups") | listed("families") | listed("names") or usual
    wanted -= listed("exclude")
    return [f for f in features if f.name in wanted]


class Availability:
    """Which features a run can compute, given its settings, its training data and its labels."""

    def __init__(self, config: FeatureConfig, profile: Profile, labels: Collection[Labels]) -> None:
        self._config, self._profile, self._labels = config, profile, {each.level: each for each in labels}

    def _unset(self, feature: Feature) -> list[str]:
        switches = [resource.switch for resource in resources_of([feature]).values() if resource.switch]
        return [f"features.{key} is not set" for key in switches if not self._config.settings().get(key)]

    def _unlabelled(self, level: str) -> str | None:
        if level not in self._labels:
            return f"{level}=none"
        if self._labels[level].definition.fit:
            return f"{self._labels[level].measure} depends on other sources' references, which would leak"
        return None

    def why_off(self, feature: Feature) -> str | None:
        levels = [resource.labels for resource in resources_of([feature]).values() if resource.labels]
        reasons = *self._unset(feature), *map(self._unlabelled, levels), *map(self._profile.lack, feature.needs)
        return next(filter(None, reasons), None)

    def report(self, features: Sequence[Feature]) -> None:
        """Say once which of these features are off, and why. An optional family is named only if it was selected."""
        off: dict[str, Counter[str]] = defaultdict(Counter)
        for feature in features:
            asked_for = self._config.families or self._config.names or not self._unset(feature)
            if asked_for and (reason := self.why_off(feature)):
                off[reason][feature.family] += 1
        needs = {need for feature in features for need in feature.needs}
        incomplete = {self._profile.lack(need) for need in needs if self._profile.partly_provides(need)}
        for reason, families in off.items():
            counts = ", ".join(f"{n} of {name}" for name, n in families.items())
            logger.log(logging.WARNING if reason in incomplete else logging.INFO, f"features off ({counts}): {reason}")
