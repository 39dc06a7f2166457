"""Every feature there is: the built-in families, and those that a configuration names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cemt.corpus.levels import LEVELS
from cemt.errors import InputError
from cemt.features import base, judges
from cemt.features.feature import Feature
from cemt.plugins import arguments, build, locate
from cemt.resources.resource import Resource, closure

# The modules of this package whose `features()` declares some, in the order of their columns
_FAMILIES = (
    *("base", "nbest", "posterior", "source", "target", "translation", "surface", "phrase", "logprob", "doubt"),
    *("prior", "wordnet", "arpa", "encoder", "encoder_links", "coverage"),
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
    """All that these features read, by name."""
    return closure(resource for feature in features for resource in feature.resources)
