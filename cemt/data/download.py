"""Files of the public data sets, fetched once from a pinned commit and checked against checksums.txt."""

import hashlib
import logging
import time
from collections.abc import Callable
from pathlib import Path

from cemt.cache import cache_folder
from cemt.errors import InputError
from cemt.files import staged

logger = logging.getLogger(__name__)

Digest = Callable[[Path], str]

_CHECKSUMS = Path(__file__).with_name("checksums.txt")  # as sha256sum writes them, for DATASET/FILE
_WAITS = (1, 2, 4)  # seconds, before each further try


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(dataset: str) -> dict[str, str]:
    """The SHA256 of each file of a data set, by its path in the repository."""
    lines = (line.partition(f"  {dataset}/") for line in _CHECKSUMS.read_text("ascii").splitlines())
    return {name: checksum for checksum, _, name in lines if name}


def fetch(dataset: str, file: str, base_url: str, digest: Digest = sha256) -> Path:
    """The local copy of `base_url/file`. A failure that may pass is tried again."""
    path, url = cache_folder("downloads") / dataset / file, f"{base_url.rstrip('/')}/{file}"
    checksum = checksums(dataset)[file]
    if path.exists() and digest(path) == checksum:
        return path
    logger.info("downloading %s", url)
    waits = iter(_WAITS)
    while True:
        try:
            _download(url, path, checksum, digest)
            return path
        except (OSError, ValueError) as error:
            if getattr(error, "filename", None):  # the disk's fault, not the network's
                raise
            if not _may_pass(error) or (wait := next(waits, None)) is None:
                advice = "if you have a copy, set data.root to its folder"
                raise InputError(f"cannot download {url}: {error}; {advice}") from None
            logger.warning("%s; trying again in %g s", error, wait)
            time.sleep(wait)


def _download(url: str, path: Path, checksum: str, digest: Digest) -> None:
    from pooch.downloaders import choose_downloader  # slow to import, and only downloads need it

    with staged(path) as draft:
        choose_downloader(url)(url, str(draft), None)
        if (found := digest(draft)) != checksum:
            raise OSError(f"its SHA256 is {found}, not {checksum}")


def _may_pass(error: Exception) -> bool:
    """A broken connection or a busy server, but not a wrong address."""
    if (response := getattr(error, "response", None)) is not None:
        return response.status_code in (408, 429) or response.status_code >= 500
    return not isinstance(error, ValueError)
