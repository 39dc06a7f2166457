"""The features that a configuration chooses, and those of them that a run can compute."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase

from cemt.corpus.profile import Profile
from cemt.errors import InputError
from cemt.features import judges
from cemt.features.catalogue import resources_of
from cemt.features.feature import Feature
from cemt.labels.base import Labels
from cemt.settings import FeatureConfig
from cemt.spelling import did_you_mean

logger = logging.getLogger(__name__)


def _in_group(feature: Feature, group: str) -> bool:
    tags = [tag.lower() for tag in feature.groups]
    return group.lower() in tags or (group.lower() == "bd" and "base" in tags)


def _excluded(feature: Feature, word: str) -> bool:
    if word == "list":
        return "list" in feature.needs
    return _in_group(feature, word) or feature.family == word or fnmatchcase(feature.name, word)


_MATCHERS: dict[str, Callable[[Feature, str], bool]] = {
    "groups": _in_group,
    "families": lambda feature, family: feature.family == family,
    "names": lambda feature, pattern: fnmatchcase(feature.name, pattern),
    "exclude": _excluded,
}


def select(features: Sequence[Feature], config: FeatureConfig) -> list[Feature]:
    """What the configuration asks for, whether or not the data allows it."""

    def listed(key: str) -> set[str]:
        names = set()
        for word in getattr(config, key):
            if not (matched := {f.name for f in features if _MATCHERS[key](f, word)}):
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
        """Say once which of these features are off, and why. An optional family that nobody asked for is no news."""
        off: dict[str, Counter[str]] = defaultdict(Counter)
        for feature in features:
            asked_for = self._config.families or self._config.names or not self._unset(feature)
            if asked_for and (reason := self.why_off(feature)):
                off[reason][feature.family] += 1
        slips = {self._profile.lack(need) for f in features for need in f.needs if self._profile.partly_provides(need)}
        for reason, families in off.items():
            counts = ", ".join(f"{n} of {name}" for name, n in families.items())
            logger.log(logging.WARNING if reason in slips else logging.INFO, f"features off ({counts}): {reason}")
