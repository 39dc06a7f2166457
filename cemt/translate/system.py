"""A Hugging Face model as decoding needs it, whatever its architecture, and how one is loaded."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal

import torch
from torch.nn.utils.rnn import pad_sequence

from cemt.devices import resolve_device
from cemt.errors import InputError
from cemt.formats.systems.chat import THOUGHTS, without_thought

Ids = list[int]

# Templates call the switch by different names, and ignore those that they do not know.
_NO_THINKING = {"enable_thinking": False, "thinking": False, "thinking_budget": 0}
_FINAL_CHANNEL = THOUGHTS["<|channel|>analysis"]


class System(ABC):
    """A model with its tokeniser and its prompt, a template that holds `{source}`."""

    stops: Ids  # the tokens that end a search
    ends: Ids  # those of them that add no text, and so stand for the end of the sentence
    banned: Sequence[int] = ()  # besides the special tokens, those that a search may not choose

    def __init__(self, model: Any, tokenizer: Any, prompt: str) -> None:
        self.model, self.tokenizer, self.prompt = model, tokenizer, prompt
        self.positions: int | None = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        declared = model.generation_config.eos_token_id
        ends = {tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])}
        self.stops = self.ends = sorted(ends - {None})

    @abstractmethod
    def source_ids(self, source: str) -> Ids:
        """The source inside the prompt."""

    @abstractmethod
    def target_ids(self, text: str) -> Ids:
        """The pieces of a translation, without special tokens."""

    @abstractmethod
    def lead(self, source: Ids) -> Ids:
        """What the decoder has read before the first piece of the translation."""

    @abstractmethod
    def generate(self, sources: Sequence[Ids], **options: Any) -> list[Ids]:
        """What follows the lead, for each sequence of each source."""

    @abstractmethod
    def logits(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[torch.Tensor]:
        """For each pair, [pieces + 1, vocabulary]: the prediction of each piece, then of what follows the last."""

    def text(self, ids: Ids) -> str:
        """The translation that generated ids spell."""
        return self._spelt(ids).strip()

    def _spelt(self, ids: Ids) -> str:
        body = list(takewhile(lambda token: token not in self.ends, ids))
        return self.tokenizer.decode(body, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def _padded(self, rows: Sequence[Ids], side: Literal["left", "right"] = "right") -> dict[str, torch.Tensor]:
        tensors = [torch.tensor(row, device=self.model.device) for row in rows]
        mask = pad_sequence([torch.ones_like(row) for row in tensors], True, 0, side)
        return {"input_ids": pad_sequence(tensors, True, self.ends[0], side), "attention_mask": mask}


class Seq2Seq(System):
    """An encoder-decoder model: Marian, T5, NLLB, M2M-100 or mBART."""

    def __init__(self, model: Any, tokenizer: Any, prompt: str) -> None:
        super().__init__(model, tokenizer, prompt)
        # The tokeniser frames a target with its language: before it (NLLB), or after it, to start the decoder (mBART).
        frame = tokenizer(text_target="")["input_ids"]
        end = frame.index(tokenizer.eos_token_id) if tokenizer.eos_token_id in frame else len(frame)
        settings = model.generation_config
        start = settings.bos_token_id if settings.decoder_start_token_id is None else settings.decoder_start_token_id
        self._lead = frame[end + 1 :] or [start, *frame[:end]]
        if None in self._lead:
            raise InputError(f"{model.name_or_path} names no token to start its decoder (decoder_start_token_id)")

    def source_ids(self, source: str) -> Ids:
        return self.tokenizer(self.prompt.replace("{source}", source), verbose=False)["input_ids"]

    def target_ids(self, text: str) -> Ids:
        return self.tokenizer(text_target=text, add_special_tokens=False, verbose=False)["input_ids"]

    def lead(self, source: Ids) -> Ids:
        return self._lead

    def generate(self, sources: Sequence[Ids], **options: Any) -> list[Ids]:
        leads = torch.tensor([self._lead] * len(sources), device=self.model.device)
        found = self.model.generate(
            **self._padded(sources), decoder_input_ids=leads, decoder_start_token_id=self._lead[0], **options
        )
        return found[:, len(self._lead) :].tolist()

    def logits(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[torch.Tensor]:
        distinct = [source for i, source in enumerate(sources) if source not in sources[:i]]
        rows = [distinct.index(source) for source in sources]  # a list's source is encoded once
        inputs = self._padded(distinct)
        logits = self.model(
            encoder_outputs=(self.model.get_encoder()(**inputs).last_hidden_state[rows],),
            attention_mask=inputs["attention_mask"][rows],
            decoder_input_ids=self._padded([self._lead + target for target in targets])["input_ids"],
            use_cache=False,
        ).logits
        return [row[len(self._lead) - 1 :][: len(target) + 1] for row, target in zip(logits, targets, strict=True)]


class Causal(System):
    """A language model that continues a prompt: up to the end of its turn in a chat, and of the line otherwise."""

    def __init__(self, model: Any, tokenizer: Any, prompt: str) -> None:
        super().__init__(model, tokenizer, prompt)
        self._chat = tokenizer.chat_template is not None
        self._space = "" if self._chat or prompt.endswith("\n") else " "
        if self._chat:
            added = tokenizer.get_added_vocab()
            self.banned = [added[opening] for opening in THOUGHTS if opening in added]
        else:
            texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
            self.stops = self.stops + [token for token, text in enumerate(texts) if "\n" in text]
            self.ends = self.ends + [token for token, text in enumerate(texts) if "\n" in text and text.isspace()]

    def source_ids(self, source: str) -> Ids:
        request = self.prompt.replace("{source}", source)
        if self._chat:
            return self._ids(self._up_to_the_answer(request))
        # A space at the end belongs to the translation's first piece. An empty prompt is a document boundary.
        return self.tokenizer(request.rstrip(" "), verbose=False)["input_ids"] or self.ends[:1]

    def target_ids(self, text: str) -> Ids:
        if not text:
            return []
        # Some tokenisers put a space before a text that stands alone, but not before one that follows something.
        before, joined = self._ids("\n"), self._ids(f"\n{self._space}{text}")
        return joined[len(before) :] if joined[: len(before)] == before else self._ids(self._space + text)

    def lead(self, source: Ids) -> Ids:
        return source

    def text(self, ids: Ids) -> str:
        return without_thought(super().text(ids)) if self._chat else self._spelt(ids).partition("\n")[0].strip()

    def generate(self, sources: Sequence[Ids], **options: Any) -> list[Ids]:
        return self.model.generate(**self._padded(sources, "left"), **options)[:, max(map(len, sources)) :].tolist()

    def logits(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[torch.Tensor]:
        pairs = list(zip(sources, targets, strict=True))
        inputs = self._padded([source + target for source, target in pairs])
        length = inputs["input_ids"].shape[1]
        logits = self.model(**inputs, logits_to_keep=length - min(map(len, sources)) + 1, use_cache=False).logits
        return [row[len(s) - 1 - length :][: len(t) + 1] for row, (s, t) in zip(logits, pairs, strict=True)]

    def _up_to_the_answer(self, request: str) -> str:
        """The chat so far, with thinking off. Where a template has no switch, its thought is closed at once."""
        turn = [{"role": "user", "content": request}]
        chat = self.tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False, **_NO_THINKING)
        for opening, closing in THOUGHTS.items():
            if chat.rstrip().endswith(opening):
                return f"{chat}\n{closing}\n\n"
        return chat + _FINAL_CHANNEL if chat.endswith("<|start|>assistant") else chat

    def _ids(self, text: str) -> Ids:
        return self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]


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
