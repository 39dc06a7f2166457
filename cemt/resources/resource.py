"""The resource interface."""

from collections.abc import Iterable, Mapping
from typing import Any

from cemt.corpus.keys import Table
from cemt.errors import InputError
from cemt.resources.loaded import Arrays, Resources
from cemt.resources.training_data import TrainingData


class Resource:
    """Something that features consult: learned from the training data, or opened from outside.

    A feature lists the instances that it reads under `resources`. Only those are fitted, cached and saved.

    Attributes:
        name: unique; its arrays are saved under it.
        labels: the level whose labels `fit` reads. Without that level, its features are off.
        settings: the keys of `Resources.settings` that it depends on.
        switch: a key under `features` that must be set, or else its features are off.
        resources: the other resources that `fit` reads.
        cross_fitted: False if training rows, too, get what was learned from all of train.
    """

    name: str
    labels: str | None = None
    settings: tuple[str, ...] = ()
    switch: str | None = None
    resources: tuple["Resource", ...] = ()
    cross_fitted = True

    @property
    def learned(self) -> bool:
        return type(self).fit is not Resource.fit

    def fit(self, data: TrainingData) -> Arrays:
        """What is learned, as named numeric arrays. It is called for all of train, and without each fold."""
        return {}

    def load(self, arrays: Arrays, resources: Resources) -> Any:
        """What `context.resource` gives a feature: by default, the arrays."""
        return arrays

    def pin(self, loaded: Any) -> dict[str, Any]:
        """For something outside the model: settings that are saved with it, by which `load` knows it again."""
        return {}

    def describe(self, settings: Mapping[str, Any]) -> str | None:
        """For something outside the model: what scoring must find, in words."""
        return None


def tables(arrays: Arrays) -> dict[str, Table]:
    """Each table that `table_arrays` wrote, by its name."""
    names = [key.removesuffix(".keys") for key in arrays if key.endswith(".keys")]
    return {name: Table(arrays[f"{name}.keys"], arrays[f"{name}.values"]) for name in names}


def closure(resources: Iterable[Resource]) -> dict[str, Resource]:
    """These resources and those that they read, by name. Each comes after those that it reads."""
    found: dict[str, Resource] = {}
    for resource in resources:
        if not isinstance(resource, Resource) or not hasattr(resource, "name"):
            raise InputError(f"{resource!r} is listed as a resource, but is no instance of Resource with a name")
        for name, each in (closure(resource.resources) | {resource.name: resource}).items():
            if type(found.setdefault(name, each)) is not type(each) or vars(found[name]) != vars(each):
                raise InputError(f"two resources are named {name}")
    return found
