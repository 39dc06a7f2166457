"""The model folder: model.json and three safetensors files. docs/formats.md describes it."""

import logging
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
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
from cemt.estimator.migration import migrate_manifest, migrated_array_name
from cemt.files import StrPath, staged

logger = logging.getLogger(__name__)

MANIFEST = "model.json"
READY_MADE = Path(__file__).parents[1] / "ready_made"  # a model folder for each name
_ARRAYS = ("weights.safetensors", "resources.safetensors", "training.safetensors")
_SYSTEM_FILES = ("desktop.ini", "thumbs.db")  # that Windows leaves in folders; other systems hide theirs


class Contents(NamedTuple):
    """A model as its folder holds it."""

    manifest: Manifest
    weights: Mapping[str, Tensor]
    resources: Mapping[str, np.ndarray]
    training: Mapping[str, np.ndarray]

    def packed(self) -> tuple[Manifest, dict[str, bytes]]:
        """The manifest with its checksums and fingerprint, and the content of each file of arrays."""
        contents = [safetensors.torch.save({name: t.contiguous().clone() for name, t in self.weights.items()})]
        for arrays in (self.resources, self.training):
            contents.append(safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))
        files = dict(zip(_ARRAYS, contents, strict=True))
        checksums = {name: xxhash.xxh3_128_hexdigest(content) for name, content in files.items()}
        return _with_fingerprint(replace(self.manifest, checksums=checksums)), files


def _with_fingerprint(manifest: Manifest) -> Manifest:
    """A fingerprint is a hash of all that decides the sentence confidence, and of what that means. It is taken once."""
    calibrations = [level.calibration for level in manifest.levels.values()]
    calibrations += [pair.calibration for level in manifest.levels.values() for pair in level.languages.values()]
    runtime = {manifest.resources.get("encoder_runtime", "float32")} - {"float32"}  # older fingerprints have none
    parts = msgspec.json.encode([manifest.checksums, manifest.sentence, calibrations, *runtime], order="deterministic")
    return replace(manifest, fingerprint=manifest.fingerprint or xxhash.xxh3_64_hexdigest(parts))


def check_replaceable(path: StrPath) -> None:
    """Refuse a place where no model can be saved, and warn if a cut is stored there. Call it before long work."""
    if cut := _replaced_cut(Path(path).expanduser()):
        logger.warning(
            f"the model in {path} has a cut for a precision of {cut.precision:g}, which will be dropped with it;"
            " find one for the new model with cemt threshold"
        )


def _replaced_cut(folder: Path, renewed: Collection[str] = ()) -> Cut | None:
    """A cut in the folder for a language pair that is not `renewed`. It warns if it cannot tell.

    Other files may lie beside a model. A folder with files and no model, or with subfolders, is refused.
    """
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
        cuts = read_manifest(folder).all_cuts if (folder / MANIFEST).exists() else {}
    except InputError:
        logger.warning(f"the model in {folder} is damaged or from a newer cemt, and is replaced with any cut it has")
        return None
    return next((cut for pair, cut in cuts.items() if pair not in renewed), None)


def write(path: StrPath, model: Contents) -> None:
    """Other files in the folder are kept."""
    folder = Path(path).expanduser()
    if dropped := _replaced_cut(folder, model.manifest.all_cuts):
        logger.info(f"the cut in {folder}, for a precision of {dropped.precision:g}, is dropped with its model")
    manifest, files = model.packed()
    files[MANIFEST] = _json(manifest)
    with staged(folder) as draft:
        if folder.exists():
            shutil.copytree(folder, draft, symlinks=True, ignore=lambda at, _: files if Path(at) == folder else ())
        draft.mkdir(exist_ok=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)


def _json(manifest: Manifest) -> bytes:
    head = {"format": FORMAT, "cemt": __version__, "checksums": manifest.checksums}
    return msgspec.json.format(msgspec.json.encode(head | msgspec.to_builtins(manifest)), indent=1) + b"\n"


def find(path: StrPath) -> Path:
    """The model folder itself, given that, its run's folder or, failing those, the name of a ready-made model."""
    folder = Path(path).expanduser()
    named = [READY_MADE / path] if isinstance(path, str) and path.isidentifier() else []
    for candidate in (folder, folder / "model", *named):
        if (candidate / MANIFEST).is_file():
            return candidate
    cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
    raise InputError(f"{folder} is not a model: {cause}")


def is_ready_made(path: StrPath) -> bool:
    return find(path).resolve().parent == READY_MADE.resolve()


def read_manifest(folder: Path) -> Manifest:
    try:
        stored = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, Any])
        if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise InputError(
                f"{folder} has format {stored['format']}, from cemt {stored.get('cemt')}; cemt {__version__} reads"
                f" up to format {FORMAT}, so upgrade it"
            )
        migrate_manifest(stored)
        return _with_fingerprint(msgspec.convert(stored, Manifest))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{folder / MANIFEST} is truncated or damaged: {error}") from None


def store_cuts(path: StrPath, cuts: Sequence[Cut]) -> None:
    """Replace model.json in one step, and touch no other file. The cuts must be for the model that is there now."""
    folder = find(path)
    with staged(folder / MANIFEST) as draft:  # it lies in the folder, so it goes if that is replaced from here on
        manifest = read_manifest(folder)
        if any(cut.model not in (None, manifest.fingerprint) for cut in cuts):
            raise InputError(
                f"the model in {folder} was replaced while its cut was being found, so the cut is not stored;"
                " run cemt threshold again"
            )
        for cut in cuts:
            manifest.set_cut(cut)
        draft.write_bytes(_json(manifest))


def outside_code(manifest: Manifest) -> list[str]:
    """The classes and functions from outside cemt that the model names."""
    specs = {level: trained.model for level, trained in manifest.levels.items()}
    named = {*_targets(specs), *_targets(manifest.extra_features)}
    named |= {target for level in manifest.levels if (target := manifest.labels(level).target)}
    return sorted(name for name in named if not name.startswith("cemt.models."))


def _targets(spec: Any) -> Iterator[str]:
    if isinstance(spec, dict):
        yield from [str(spec["_target_"])] if "_target_" in spec else []
        for value in spec.values():
            yield from _targets(value)


def read(path: StrPath, trust_code: bool) -> Contents:
    """It imports nothing; `trust_code` says whether the caller may."""
    folder = find(path)
    manifest = read_manifest(folder)
    if (outside := outside_code(manifest)) and not trust_code:
        raise InputError(
            f"{folder} runs code from outside cemt ({', '.join(outside)});"
            " if you trust it, pass --trust-code (trust_code=True)"
        )

    def content(name: str) -> bytes:
        if not (folder / name).is_file():
            raise InputError(f"{folder} is incomplete: {name} is missing")
        data = (folder / name).read_bytes()
        if xxhash.xxh3_128_hexdigest(data) != manifest.checksums.get(name):
            raise InputError(f"{folder / name} is truncated or damaged: its checksum is not the one in {MANIFEST}")
        return data

    weights, resources, training = map(content, _ARRAYS)
    learned = {migrated_array_name(name): array for name, array in safetensors.numpy.load(resources).items()}
    return Contents(manifest, safetensors.torch.load(weights), learned, safetensors.numpy.load(training))


def run_metrics(path: StrPath, kept: dict[str, Any]) -> dict[str, Any]:
    """The metrics.json of the model's run, which has more than the model has `kept`, if it is about this model."""
    with suppress(OSError, msgspec.DecodeError):
        stored = msgspec.json.decode((find(path).parent / "metrics.json").read_bytes(), type=dict[str, Any])
        if all(stored.get(key) == kept[key] for key in kept):
            return stored
    return kept
