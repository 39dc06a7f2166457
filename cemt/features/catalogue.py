"""Every feature there is, and the choice that a configuration makes among them."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from cemt.errors import InputError
from cemt.features import (
    arpa,
    base,
    doubt,
    encoder,
    encoder_links,
    logprob,
    nbest,
    phrase,
    posterior,
    prior,
    source,
    surface,
    target,
    translation,
    wordnet,
)
from cemt.features.feature import LEVELS, Feature
from cemt.plugins import build

logger = logging.getLogger(__name__)

_FAMILIES = (
    base,
    nbest,
    posterior,
    source,
    target,
    translation,
    surface,
    phrase,
    logprob,
    doubt,
    prior,
    wordnet,
    arpa,
    encoder,
    encoder_links,
)
OPTIONAL = ("wordnet", "arpa", "encoder")  # needs that the configuration meets, by a key of the same name


@dataclass
class FeatureConfig:
    """With `groups`, `families` and `names` all empty, every feature is chosen; else what any of them lists."""

    groups: list[str] = field(default_factory=list)  # Base, BD (which includes Base), BI, S, T, ST
    families: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # * matches anything
    exclude: list[str] = field(default_factory=list)  # groups, families, names, or `list` for all that need one
    stem: int = 6  # Model 1 sees this many letters of each word
    posterior_scale: float | None = None  # None: tuned on dev
    wordnet: bool = False
    arpa: str | None = None  # the path of a language model
    encoder: str | None = None  # a Hugging Face name or folder
    extra: dict[str, Any] = field(default_factory=dict)  # features from outside: {any key: {_target_: ...}}

    def check(self) -> None:
        if self.stem < 1:
            raise InputError(f"features.stem must be at least 1, not {self.stem}")
        if self.posterior_scale is not None and not 0 <= self.posterior_scale < math.inf:
            raise InputError(f"features.posterior_scale must be a number of at least 0, not {self.posterior_scale}")


def catalogue(
    outside_scores: Iterable[str] = (), extra: Mapping[str, Mapping[str, Any]] | None = None
) -> list[Feature]:
    """The built-in features, those for the names under the data's `features`, and those from outside the package."""
    features = [*base.outside_scores(outside_scores), *(f for module in _FAMILIES for f in module.family.features)]
    for key, spec in (extra or {}).items():
        feature = build(spec, Feature, f"features.extra.{key}")
        if missing := [name for name in ("name", "level", "groups", "description") if not hasattr(feature, name)]:
            raise InputError(f"features.extra.{key} declares no {', '.join(missing)}")
        if feature.level not in LEVELS or (feature.categorical and feature.level != "word"):
            raise InputError(f"features.extra.{key}: the level is sentence or word, and word if it is categorical")
        features.append(feature)
    if repeated := [name for name, count in Counter(f.name for f in features).items() if count > 1]:
        raise InputError(f"two features are named {repeated[0]}")
    return features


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
                raise InputError(f"features.{key} has {word!r}, which matches no feature; `cemt features` lists them")
            names |= matched
        return names

    wanted = listed("groups") | listed("families") | listed("names") or {f.name for f in features}
    wanted -= listed("exclude")
    return [f for f in features if f.name in wanted]


def report_off(features: Sequence[Feature], lack: Callable[[str], str | None], config: FeatureConfig) -> None:
    """Say once which of the chosen features are off, and why. An optional family that nobody asked for is no news."""
    off: dict[str, Counter[str]] = defaultdict(Counter)
    for feature in features:
        unmet = [need for need in feature.needs if lack(need)]
        if unmet and (config.families or config.names or not set(unmet) & set(OPTIONAL)):
            off[str(lack(unmet[0]))][feature.family] += 1
    for reason, families in off.items():
        logger.info(f"features off ({', '.join(f'{count} of {name}' for name, count in families.items())}): {reason}")
