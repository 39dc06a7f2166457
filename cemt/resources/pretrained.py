"""An encoder's files: in a folder, or on the Hugging Face hub at a pinned revision. None of their code is run."""

import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

from cemt.errors import InputError

logger = logging.getLogger(__name__)

_COMMIT = re.compile("[0-9a-f]{40}")


class Pretrained(NamedTuple):
    tokenizer: Any
    model: Any
    pooled: bool  # the checkpoint has a trained pooler, whose output stands for the whole text


def commit_of(name: str, revision: str | None) -> str | None:
    """The commit that a branch or tag of the hub stands at. A folder has none."""
    from huggingface_hub import hf_hub_download

    if Path(name).is_dir():
        return None
    if revision and _COMMIT.fullmatch(revision):
        return revision
    try:
        return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    except (OSError, ValueError) as error:
        raise _unavailable(name, revision, error) from None


def load(name: str, commit: str | None) -> Pretrained:
    """Once the files are on this machine, the network is left alone."""
    import transformers
    from huggingface_hub.utils import enable_progress_bars

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return _open(_downloaded(name, commit) if commit else name, local_files_only=True)
    except (OSError, ValueError) as error:
        if commit is None:
            raise InputError(f"cannot load the encoder {name}: {_cause(error)}") from None
    logger.info(f"downloading the encoder {name}; this is needed only once")
    enable_progress_bars()
    try:
        return _open(name, revision=commit)
    except (OSError, ValueError) as error:
        raise _unavailable(name, commit, error) from None


def _downloaded(name: str, commit: str) -> str:
    """The folder of its files. Given the name, the hub's client makes a request even with `local_files_only`."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=commit)
    if not isinstance(config, str):
        raise FileNotFoundError(name)
    return str(Path(config).parent)


def _open(name: str, **options: Any) -> Pretrained:
    import torch
    import transformers

    options["trust_remote_code"] = False
    model, report = transformers.AutoModel.from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **options
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers makes of missing files
        raise OSError("its tokenizer's files are missing")
    random = any(key.startswith("pooler.") for key in report["missing_keys"])
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    return Pretrained(tokenizer, model.eval(), getattr(model, "pooler", None) is not None and not random)


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


def _unavailable(name: str, revision: str | None, error: Exception) -> InputError:
    if Path(name).is_absolute():
        return InputError(f"cannot load the encoder {name}: there is no such folder")
    patterns = " ".join(f"--include '*.{extension}'" for extension in ("json", "txt", "model", "safetensors"))
    return InputError(
        f"cannot download the encoder {name}: {_cause(error)}. If this machine is offline, run"
        f" `hf download {name} --revision {revision or 'main'} {patterns}` on another,"
        " and copy its ~/.cache/huggingface here"
    )
