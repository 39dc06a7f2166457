"""From a model's name to a System."""

from typing import Any

import torch

from cemt.devices import resolve_device
from cemt.errors import InputError
from cemt.translate.system import Causal, Seq2Seq, System


def load(
    name: str,
    *,
    prompt: str | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
    device: str = "auto",
    revision: str | None = None,
) -> System:
    """Load a seq2seq model or a causal language model, by hub name or from a folder.

    `prompt` is a template that holds `{source}`. The languages are the codes of a model that marks them with
    tokens, such as NLLB's `deu_Latn`. `revision` pins a hub model to a commit, so that its numbers cannot change.
    """
    import transformers

    if prompt is not None and "{source}" not in prompt:
        raise InputError(f"the prompt {prompt!r} has no {{source}} to say where the text goes")
    place = torch.device(resolve_device(device))
    transformers.logging.disable_progress_bar()
    config = _pretrained(transformers.AutoConfig, name, revision=revision)
    if any(kind.endswith("ForMaskedLM") for kind in config.architectures or ()):
        raise InputError(f"{name} is an encoder and cannot write text; use a seq2seq model or a causal language model")
    if prompt is None and (not config.is_encoder_decoder or _tasks(config)):
        example = _tasks(config)[0] if _tasks(config) else "Translate into German: "
        raise InputError(f"{name} needs a prompt that says what to do, such as '{example}{{source}}'")
    tokenizer = _pretrained(transformers.AutoTokenizer, name, revision=revision)
    _set_languages(tokenizer, name, source_language, target_language)
    auto = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    dtype = torch.float32 if place.type == "cpu" else "auto"
    model = _pretrained(auto, name, revision=revision, dtype=dtype).to(place).eval()
    system = (Seq2Seq if config.is_encoder_decoder else Causal)(model, tokenizer, prompt or "{source}")
    if not system.ends:
        raise InputError(f"{name} has no token for the end of a sentence")
    special = {*tokenizer.all_special_ids, *getattr(tokenizer, "lang_code_to_id", {}).values(), *system.banned}
    # Of the checkpoint's own search settings (penalties, cut-offs, lengths), none may bend the search unseen.
    model.generation_config = transformers.GenerationConfig(
        eos_token_id=system.stops,
        pad_token_id=system.ends[0],
        suppress_tokens=sorted(special - set(system.stops)) or None,
    )
    return system


def _pretrained(auto: Any, name: str, **options: Any) -> Any:
    try:
        return auto.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name}: {str(error).splitlines()[0]}") from None


def _tasks(config: Any) -> list[str]:
    """The prefixes by which a model of many tasks, such as T5, is told to translate."""
    tasks = getattr(config, "task_specific_params", None) or {}
    return [task["prefix"] for key, task in tasks.items() if key.startswith("translation") and task.get("prefix")]


def _set_languages(tokenizer: Any, name: str, source: str | None, target: str | None) -> None:
    if not hasattr(tokenizer, "set_tgt_lang_special_tokens"):
        if source or target:
            raise InputError(f"{name} has no language tokens; name the languages in the prompt, if it needs them")
        return
    if not source or not target:
        raise InputError(f"{name} translates between many languages; give a source language and a target language")
    codes = getattr(tokenizer, "lang_code_to_id", None) or tokenizer.extra_special_tokens
    for code in (source, target):
        if code not in codes:
            raise InputError(f"{name} has no language {code!r}; it has {', '.join(sorted(map(str, codes)))}")
    tokenizer.src_lang, tokenizer.tgt_lang = source, target
