"""The files of a public data set: in the user's copy of its repository, or downloaded."""

from pathlib import Path

from cemt.data.config import DataConfig
from cemt.data.download import Digest, checksums, fetch, sha256
from cemt.errors import InputError


def locate(config: DataConfig, dataset: str, url: str, name: str, digest: Digest = sha256) -> Path:
    """The file `name` of the repository at `url`. A copy may also hold the file without its folders."""
    if config.root is None:
        return fetch(dataset, name, config.url or url, digest)
    root = Path(config.root).expanduser()
    for path in (root / name, root / Path(name).name):
        if path.is_file():
            return path
    raise _absent(root, name, url)


def locate_all(config: DataConfig, dataset: str, url: str, folder: str) -> list[Path]:
    """The files in a folder of the repository, in the order of their names."""
    if config.root is None:
        names = sorted(name for name in checksums(dataset) if name.startswith(f"{folder}/"))
        return [fetch(dataset, name, config.url or url) for name in names]
    root = Path(config.root).expanduser()
    if paths := sorted(path for path in (root / folder).glob("[!.]*") if path.is_file()):
        return paths
    raise _absent(root, f"files in {folder}", url)


def _absent(root: Path, name: str, url: str) -> InputError:
    _, _, _, owner, repository, _, *folders = url.split("/")
    whole = f"the repository {owner}/{repository}"
    return InputError(
        f"{root} has no {name}; data.root is a copy of {'/'.join(folders) + ' in ' * bool(folders)}{whole}"
    )


def languages(config: DataConfig, pairs: tuple[str, ...]) -> tuple[str, str]:
    """The two languages of `data.pair`, which must be one of `pairs`."""
    if config.pair not in pairs:
        raise InputError(f"data={config.name} needs data.pair, one of {', '.join(pairs)}; it is {config.pair}")
    source, target = config.pair.split("-")
    return source, target
