"""What decoding needs from a model, and how the two architectures give it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal

import torch
from torch.nn.utils.rnn import pad_sequence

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
