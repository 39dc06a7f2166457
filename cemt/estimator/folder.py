"""The model folder: model.json and three safetensors files. docs/formats.md describes it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy
import safetensors.torch
import xxhash
from torch import Tensor

from cemt import __version__
from cemt.errors import InputError
from cemt.estimator.manifest import FORMAT, Guarantee, Manifest
from cemt.files import StrPath, staged

MANIFEST = "model.json"
_ARRAYS = ("weights.safetensors", "resources.safetensors", "training.safetensors")


class Contents(NamedTuple):
    manifest: Manifest
    weights: Mapping[str, Tensor]
    resources: Mapping[str, np.ndarray]
    training: Mapping[str, np.ndarray]


def _pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def write(path: StrPath, model: Contents) -> None:
    folder = Path(path).expanduser()
    if folder.exists() and (folder.is_file() or {p.name for p in folder.iterdir()} - {MANIFEST, *_ARRAYS}):
        raise InputError(f"{folder} holds something other than a model; choose another folder")
    weights = safetensors.torch.save({name: t.contiguous().clone() for name, t in model.weights.items()})
    contents = dict(zip(_ARRAYS, (weights, _pack(model.resources), _pack(model.training)), strict=True))
    checksums = {name: xxhash.xxh3_128_hexdigest(content) for name, content in contents.items()}
    contents[MANIFEST] = _json(model.manifest, checksums)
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


def store_cut(path: StrPath, cut: Guarantee) -> None:
    """Replace model.json in one step, and touch no other file."""
    folder = find(path)
    manifest, checksums = read_manifest(folder)
    manifest.cut = cut
    with staged(folder / MANIFEST) as draft:
        draft.write_bytes(_json(manifest, checksums))


def read(path: StrPath, trust_code: bool) -> Contents:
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
    return Contents(manifest, safetensors.torch.load(weights), *map(safetensors.numpy.load, (resources, training)))
