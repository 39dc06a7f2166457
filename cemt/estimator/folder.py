"""The model folder: model.json and three safetensors files. docs/formats.md describes it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
import safetensors.torch
import xxhash

from cemt import __version__
from cemt.errors import InputError
from cemt.estimator.estimator import Estimator
from cemt.estimator.manifest import FORMAT, Manifest
from cemt.files import StrPath, staged
from cemt.models.team import Team
from cemt.resources.bundle import Outside, Resources

MANIFEST = "model.json"
_ARRAYS = ("weights.safetensors", "resources.safetensors", "training.safetensors")


def _pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def save(estimator: Estimator, path: StrPath) -> None:
    folder = Path(path).expanduser()
    if folder.exists() and (folder.is_file() or {p.name for p in folder.iterdir()} - {MANIFEST, *_ARRAYS}):
        raise InputError(f"{folder} holds something other than a model; choose another folder")
    weights = safetensors.torch.save({name: t.contiguous().clone() for name, t in estimator._team.state().items()})
    contents = dict(zip(_ARRAYS, (weights, _pack(estimator._resources.arrays), _pack(estimator._arrays)), strict=True))
    checksums = {name: xxhash.xxh3_128_hexdigest(content) for name, content in contents.items()}
    contents[MANIFEST] = _json(estimator._manifest, checksums)
    with staged(folder) as draft:
        draft.mkdir()
        for name, content in contents.items():
            (draft / name).write_bytes(content)


def _json(manifest: Manifest, checksums: Mapping[str, str]) -> bytes:
    head = {"format": FORMAT, "cemt": __version__, "checksums": checksums}
    return msgspec.json.format(msgspec.json.encode(head | msgspec.to_builtins(manifest)), indent=1) + b"\n"


def find(path: StrPath) -> Path:
    """The model folder itself, given that or its run's folder."""
    folder = Path(path).expanduser()
    for candidate in (folder, folder / "model"):
        if (candidate / MANIFEST).is_file():
            return candidate
    raise InputError(
        f"{folder} is not a model: {f'it has no {MANIFEST}' if folder.is_dir() else 'there is no such folder'}"
    )


def read_manifest(folder: Path) -> tuple[Manifest, dict[str, str]]:
    """The manifest, and the checksums of the other files."""
    try:
        stored = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, Any])
        if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise InputError(
                f"{folder} has format {stored['format']}, from cemt {stored.get('cemt')}; cemt {__version__} reads"
                f" up to format {FORMAT}, so upgrade it"
            )
        return msgspec.convert(stored, Manifest), msgspec.convert(stored.get("checksums"), dict[str, str])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{folder / MANIFEST} is truncated or damaged: {error}") from None


def _targets(spec: Any) -> Iterator[str]:
    if isinstance(spec, dict):
        yield from [str(spec["_target_"])] if "_target_" in spec else []
        for value in spec.values():
            yield from _targets(value)


def load(path: StrPath, *, trust_code: bool = False, device: str = "auto") -> Estimator:
    """Open a model folder. Classes from outside cemt are imported only with `trust_code`; `device` is an encoder's."""
    folder = find(path)
    manifest, checksums = read_manifest(folder)
    specs = {level: its.model for level, its in manifest.levels.items()}
    named = {*_targets(specs), *_targets(manifest.extra_features)}
    if (outside := sorted(name for name in named if not name.startswith("cemt.models."))) and not trust_code:
        raise InputError(
            f"{folder} runs code from outside cemt ({', '.join(outside)});"
            " if you trust it, pass --trust-code (trust_code=True)"
        )

    def content(name: str) -> bytes:
        if not (folder / name).is_file():
            raise InputError(f"{folder} is incomplete: {name} is missing")
        data = (folder / name).read_bytes()
        if xxhash.xxh3_128_hexdigest(data) != checksums.get(name):
            raise InputError(f"{folder / name} is truncated or damaged: its checksum is not the one in {MANIFEST}")
        return data

    weights, resources, training = map(content, _ARRAYS)
    team = Team(specs, manifest.task)
    team.restore(safetensors.torch.load(weights))
    bundle = Resources(manifest.resources, safetensors.numpy.load(resources), Outside(manifest.resources, device))
    return Estimator(manifest, bundle, team, safetensors.numpy.load(training))
