"""The resources of one model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from cemt.errors import InputError

Arrays = Mapping[str, np.ndarray]


class Loadable(Protocol):
    name: str

    @property
    def learned(self) -> bool: ...
    def load(self, arrays: Arrays, resources: "Resources") -> Any: ...


class Resources:
    """A model's resources, each loaded when it is first used.

    Attributes:
        settings: the values under `features` in the configuration, and what pins the outside resources.
        arrays: what was learned, under "RESOURCE.ARRAY".
        device: for a pretrained network.
        cache: a folder to keep intermediate results in, during training.
    """

    def __init__(
        self, settings: dict[str, Any], arrays: Arrays | None = None, device: str = "auto", cache: Path | None = None
    ) -> None:
        self.settings, self.arrays, self.device, self.cache = settings, arrays or {}, device, cache
        self._learned: dict[str, Any] = {}
        self._opened: dict[str, Any] = {}

    def with_arrays(self, arrays: Arrays) -> "Resources":
        """The same outside resources, which stay open, beside other learned ones."""
        other = Resources(self.settings, arrays, self.device, self.cache)
        other._opened = self._opened
        return other

    def arrays_of(self, name: str) -> Arrays:
        return {key[len(name) + 1 :]: array for key, array in self.arrays.items() if key.startswith(f"{name}.")}

    def __getitem__(self, resource: Loadable) -> Any:
        loaded = self._learned if resource.learned else self._opened
        if resource.name not in loaded:
            arrays = self.arrays_of(resource.name)
            if resource.learned and not arrays:
                raise InputError(f"the resource {resource.name} is not fitted: list it under the feature's `resources`")
            loaded[resource.name] = resource.load(arrays, self)
        return loaded[resource.name]
