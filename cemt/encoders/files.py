"""An encoder's files: in a folder, or on the Hugging Face hub at a pinned commit. None of their code is run."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import file_digest
from pathlib import Path

import xxhash

from cemt.errors import InputError

logger = logging.getLogger(__name__)

_COMMIT = re.compile("[0-9a-f]{40}")
_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = {"model.safetensors": "model*.safetensors", "pytorch_model.bin": "pytorch_model*.bin"}  # with their shards


class EncoderFiles:
    """Where an encoder's weights are, and which they must be.

    Args:
        name: a folder, or a name on the hub with an optional `@revision`.
        revision: a commit, tag or branch on the hub. It overrides the one in the name.
        checksum: pins the weights where no commit does.
    """

    def __init__(self, name: str, revision: str | None = None, checksum: str | None = None) -> None:
        folder = Path(name).expanduser()
        is_path = folder.is_dir() or name.startswith((".", "~"))  # no name on the hub starts so
        self.name, _, named = (str(folder.resolve()), "", "") if is_path else name.partition("@")
        self._revision = revision or named or None
        self._pinned = None if _COMMIT.fullmatch(self._revision or "") else checksum

    @cached_property
    def commit(self) -> str | None:
        """The commit that the revision stands at. A folder has none."""
        if Path(self.name).is_dir():
            return None
        if Path(self.name).is_absolute():
            raise InputError(f"cannot load the encoder {self.name}: there is no such folder")
        if _COMMIT.fullmatch(self._revision or ""):
            return self._revision
        from huggingface_hub import hf_hub_download

        with self._downloading():
            return Path(hf_hub_download(self.name, "config.json", revision=self._revision)).parent.name

    @property
    def identity(self) -> str:
        """Tells these weights from any others."""
        return self._pinned or self.commit or self.checksum

    @cached_property
    def folder(self) -> Path:
        """The files on this machine. Once they are downloaded, the hub is asked nothing."""
        if self.commit is None:
            return Path(self.name)
        from huggingface_hub import snapshot_download, try_to_load_from_cache

        config = try_to_load_from_cache(self.name, "config.json", revision=self.commit)
        if isinstance(config, str) and _weight_files(Path(config).parent):
            return Path(config).parent
        logger.info(f"downloading the encoder {self.name}; this is needed only once")
        with self._downloading():
            for patterns in (_SMALL_FILES, *([each] for each in _WEIGHTS.values())):  # weights last: then all is here
                found = snapshot_download(
                    self.name, revision=self.commit, allow_patterns=patterns, ignore_patterns="*/*"
                )
                if _weight_files(Path(found)):
                    return Path(found)
            raise FileNotFoundError("its weights are missing")

    @cached_property
    def checksum(self) -> str:
        """A hash of the files of weights."""
        digest = xxhash.xxh3_128()
        for path in _weight_files(self.folder):
            with path.open("rb") as file:
                file_digest(file, lambda: digest)
        return digest.hexdigest()

    def verify(self, other_checksum: Callable[[], str | None] = lambda: None) -> None:
        """Refuse weights that are not the pinned ones. An implementation calls it when it reads them."""
        if self._pinned and self._pinned != self.checksum and self._pinned != other_checksum():
            raise InputError(f"the encoder {self.name} has other weights than those this model was trained with")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report a missing or damaged file as bad input."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # tokenizers raises a bare Exception, and the readers of weights have their own
            remedy = f"; if it is damaged, delete {self.folder.parents[1]} to download it again" if self.commit else ""
            raise InputError(f"cannot load the encoder {self.name}: {_cause(error)}{remedy}") from None

    @contextmanager
    def _downloading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub's transports share no base class for a connection that breaks
            patterns = " ".join(f"--include '{pattern}'" for pattern in (*_SMALL_FILES, "*.safetensors"))
            raise InputError(
                f"cannot download the encoder {self.name}: {_cause(error)}. If the connection broke off, run the"
                f" command again. If this machine is offline, run `hf download {self.name} --revision"
                f" {self._revision or 'main'} {patterns}` on another, and copy its ~/.cache/huggingface here"
            ) from None


def _weight_files(folder: Path) -> list[Path]:
    """The files of weights, or an empty list if any of them is missing."""
    for name in _WEIGHTS:
        index = folder / f"{name}.index.json"
        names = set(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else {name}
        if all((folder / each).is_file() for each in names):
            return [folder / each for each in sorted(names)]
    return []


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
