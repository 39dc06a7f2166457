"""The model folder: model.json and three safetensors files. docs/formats.md describes it."""

import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy
import safetensors.torch
import xxhash
from msgspec.structs import replace
from torch import Tensor

from cemt import __version__
from cemt.errors import InputError
from cemt.estimator.cut import Cut
from cemt.estimator.manifest import FORMAT, Manifest
from cemt.estimator.migration import migrated, resources_from_1
from cemt.files import StrPath, staged

logger = logging.getLogger(__name__)

MANIFEST = "model.json"
READY_MADE = Path(__file__).parents[1] / "ready_made"  # a model folder for each name
_ARRAYS = ("weights.safetensors", "resources.safetensors", "training.safetensors")
_SYSTEM_FILES = ("desktop.ini", "thumbs.db")  # that Windows leaves in folders; other systems hide theirs


class Contents(NamedTuple):
    manifest: Manifest
    weights: Mapping[str, Tensor]
    resources: Mapping[str, np.ndarray]
    training: Mapping[str, np.ndarray]


def _pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def _files(model: Contents) -> tuple[dict[str, bytes], dict[str, str]]:
    """The content and the checksum of each file of arrays."""
    weights = safetensors.torch.save({name: t.contiguous().clone() for name, t in model.weights.items()})
    contents = dict(zip(_ARRAYS, (weights, _pack(model.resources), _pack(model.training)), strict=True))
    return contents, {name: xxhash.xxh3_128_hexdigest(content) for name, content in contents.items()}


def fingerprint(model: Contents) -> str:
    """A hash of all that decides the model's sentence confidence, and of what that means."""
    return _fingerprint(model.manifest, _files(model)[1])


def _fingerprint(manifest: Manifest, checksums: Mapping[str, str]) -> str:
    calibrations = [level.calibration for level in manifest.levels.values()]
    calibrations += [pair.calibration for level in manifest.levels.values() for pair in level.languages.values()]
    runtime = {manifest.resources.get("encoder_runtime", "float32")} - {"float32"}  # older fingerprints have none
    parts = msgspec.json.encode([checksums, manifest.sentence, calibrations, *runtime], order="deterministic")
    return manifest.fingerprint or xxhash.xxh3_64_hexdigest(parts)


def check_replaceable(path: StrPath) -> None:
    """Refuse a place where no model can be saved, and warn if a cut is stored there. Call it before long work."""
    if cut := _replaced_cut(Path(path).expanduser()):
        logger.warning(
            f"the model in {path} has a cut for a precision of {cut.precision:g}, which will be dropped with it;"
            " find one for the new model with cemt threshold"
        )


def _replaced_cut(folder: Path) -> Cut | None:
    """Other files may lie beside a model. Without one, or among folders, the place is taken to be meant for them."""
    if not folder.exists():
        return None
    if not folder.is_dir():
        raise InputError(f"{folder} holds something other than a model: it is a file; choose another folder")
    has_model = any((folder / name).exists() for name in _ARRAYS)
    for entry in sorted(folder.iterdir()):
        is_system = entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FILES
        if not is_system and (entry.is_dir() or not has_model):
            raise InputError(f"{folder} holds something other than a model ({entry.name}); choose another folder")
    try:
        stored = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_WithCut)
        return stored.cut or next(iter(stored.cuts.values()), None)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):  # a damaged model may be replaced too
        return None


class _WithCut(msgspec.Struct):
    cut: Cut | None = None
    cuts: dict[str, Cut] = {}


def write(path: StrPath, model: Contents) -> None:
    """Other files in the folder are kept."""
    folder = Path(path).expanduser()
    if (dropped := _replaced_cut(folder)) and not model.manifest.all_cuts:
        logger.info(f"the cut in {folder}, for a precision of {dropped.precision:g}, is dropped with its model")
    contents, checksums = _files(model)
    contents[MANIFEST] = _json(replace(model.manifest, fingerprint=_fingerprint(model.manifest, checksums)), checksums)
    with staged(folder) as draft:
        if folder.exists():
            shutil.copytree(folder, draft, symlinks=True, ignore=lambda at, _: contents if Path(at) == folder else ())
        draft.mkdir(exist_ok=True)
        for name, content in contents.items():
            (draft / name).write_bytes(content)


def _json(manifest: Manifest, checksums: Mapping[str, str]) -> bytes:
    head = {"format": FORMAT, "cemt": __version__, "checksums": checksums}
    return msgspec.json.format(msgspec.json.encode(head | msgspec.to_builtins(manifest)), indent=1) + b"\n"


def find(path: StrPath) -> Path:
    """The model folder itself, given that, its run's folder or, failing those, the name of a ready-made model."""
    folder = Path(path).expanduser()
    named = [READY_MADE / path] if isinstance(path, str) and path.isidentifier() else []
    for candidate in (folder, folder / "model", *named):
        if (candidate / MANIFEST).is_file():
            return candidate
    raise InputError(
        f"{folder} is not a model: {f'it has no {MANIFEST}' if folder.is_dir() else 'there is no such folder'}"
    )


def is_ready_made(path: StrPath) -> bool:
    return find(path).resolve().parent == READY_MADE.resolve()


def read_manifest(folder: Path) -> tuple[Manifest, dict[str, str]]:
    """The manifest, and the checksums of the other files."""
    try:
        stored = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, Any])
        if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise InputError(
                f"{folder} has format {stored['format']}, from cemt {stored.get('cemt')}; cemt {__version__} reads"
                f" up to format {FORMAT}, so upgrade it"
            )
        manifest = msgspec.convert(migrated(stored), Manifest)
        checksums = msgspec.convert(stored.get("checksums"), dict[str, str])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{folder / MANIFEST} is truncated or damaged: {error}") from None
    manifest.fingerprint = _fingerprint(manifest, checksums)
    return manifest, checksums


def _targets(spec: Any) -> Iterator[str]:
    if isinstance(spec, dict):
        yield from [str(spec["_target_"])] if "_target_" in spec else []
        for value in spec.values():
            yield from _targets(value)


def store_cuts(path: StrPath, cuts: Sequence[Cut]) -> None:
    """Replace model.json in one step, and touch no other file. The cuts must be for the model that is there now."""
    folder = find(path)
    with staged(folder / MANIFEST) as draft:  # it lies in the folder, so it goes if that is replaced from here on
        manifest, checksums = read_manifest(folder)
        if any(cut.model not in (None, manifest.fingerprint) for cut in cuts):
            raise InputError(
                f"the model in {folder} was replaced while its cut was being found, so the cut is not stored;"
                " run cemt threshold again"
            )
        for cut in cuts:
            manifest.set_cut(cut)
        draft.write_bytes(_json(manifest, checksums))


def outside_code(manifest: Manifest) -> list[str]:
    """The classes and functions from outside cemt that the model names."""
    specs = {level: trained.model for level, trained in manifest.levels.items()}
    named = {*_targets(specs), *_targets(manifest.extra_features)}
    named |= {target for level in manifest.levels if (target := manifest.labels(level).target)}
    return sorted(name for name in named if not name.startswith("cemt.models."))


def read(path: StrPath, trust_code: bool) -> Contents:
    """It imports nothing; `trust_code` says whether the caller may."""
    folder = find(path)
    manifest, checksums = read_manifest(folder)
    if (outside := outside_code(manifest)) and not trust_code:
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
    learned = resources_from_1(safetensors.numpy.load(resources))
    return Contents(manifest, safetensors.torch.load(weights), learned, safetensors.numpy.load(training))
