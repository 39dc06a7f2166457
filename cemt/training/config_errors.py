"""What Hydra and OmegaConf say of a bad configuration, in the user's terms."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cemt.errors import InputError
from cemt.spelling import did_you_mean

_NO_SETTING = "there is no such setting"
_INSTALL = "in cemt's folder, run pip install"
_REWORDINGS = {
    r"Key '.*' (not in|is not in struct).*": _NO_SETTING,
    r".*Could not find 'hydra/sweeper(/sampler/tpe|/optuna)'.*": f"a search needs Optuna: {_INSTALL} '.[optuna]'",
    r".*Could not find 'hydra/launcher/(joblib|submitit_slurm)'.*": rf"this needs \1: {_INSTALL} '.[cluster]'",
    r"Ambiguous value for argument '(.*?)=(.*?)' 1\..*": r"\1=\2: add -m to sweep over these, or write a list as [\2]",
    r"Invalid value assigned: .* is not a ListConfig.*": "this is a list; write it in brackets, as [a] or [a,b]",
    r"Error parsing override '(.*)' missing EQUAL.*": r"'\1' is not of the form KEY=VALUE, as in data.train=FILE",
    r"Config group override must be a string.*": "a group takes the name of one of its options, as in word=none",
    r"BasicSweeper does not support sweep type : INTERVAL.*": "an interval is for a search: add search=optuna",
}
_NO_OPTION = re.compile(r".*Could not find '([\w/]+)/(.*)' Available options in '[\w/]+': (.*)")


@contextmanager
def configuration_errors() -> Iterator[None]:
    """Hydra's and OmegaConf's errors as bad input, without their advice to add the key."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        if not isinstance(error, HydraException | OmegaConfBaseException) and "Config group" not in str(error):
            raise
        raise InputError(_reworded(error)) from None


def _reworded(error: Exception) -> str:
    cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
    text = " ".join(re.split(r"\n\s*(?:Config search path|full_key|To append|See https)", str(cause))[0].split())
    for pattern, wording in _REWORDINGS.items():
        text = re.sub(f"^{pattern}", wording, text)
    if missing := _NO_OPTION.match(text):
        group, option, options = missing.groups()
        text = f"{group} has no option '{option}'; its options: {options}{did_you_mean(option, options.split())}"
    key = getattr(cause, "full_key", None)
    if text == _NO_SETTING:
        text += did_you_mean(str(key), _known_keys(cause)) or "; `cemt train --help` lists them"
    return f"{key}: {text}" if key else text


def _known_keys(error: Any) -> list[str]:
    """The groups, and every key of the configuration that the error arose in."""
    groups = [path.name for path in files("cemt.conf").iterdir() if path.is_dir() and path.name != "__pycache__"]
    settings = {} if error.parent_node is None else OmegaConf.to_container(error.parent_node._get_root())
    return list(dict.fromkeys([*groups, *dotted_keys(settings, branches=True)]))


def dotted_keys(settings: Any, prefix: str = "", branches: bool = False) -> Iterator[str]:
    """With `branches`, also the keys that hold other keys."""
    for key, value in settings.items():
        is_branch = isinstance(value, Mapping) and bool(value)
        if branches or not is_branch:
            yield f"{prefix}{key}"
        if is_branch:
            yield from dotted_keys(value, f"{prefix}{key}.", branches)
