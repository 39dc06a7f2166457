"""A frozen multilingual encoder, whose piece vectors are cached by text."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from cemt.errors import InputError, require

_BATCH_PIECES = 2048
_VERSION = 1  # of what a cache entry holds


class Encoding(NamedTuple):
    spans: np.ndarray  # [pieces, 2]: character offsets
    states: np.ndarray  # [pieces, 2, width]: the middle layer, where words align best, and the last


class Encoder:
    """A Hugging Face encoder: `name` is a hub name or a folder, and `checksum` pins its weights."""

    def __init__(self, name: str, checksum: str | None = None, device: str = "auto", cache: Path | None = None) -> None:
        self.name, self._pinned, self._device, self._cache = name, checksum, device, cache

    @cached_property
    def _parts(self) -> tuple[Any, Any, str]:
        import torch

        transformers = require("transformers", "encoder")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.name)
            model = transformers.AutoModel.from_pretrained(self.name, dtype=torch.float32).eval()
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the encoder {self.name}: {str(error).splitlines()[0]}") from None
        digest = xxhash.xxh3_128()
        for name, weights in sorted(model.named_parameters()):
            if not name.startswith("pooler."):  # unused, and random where the checkpoint has none
                digest.update(weights.detach().contiguous().numpy().data)
        if self._pinned not in (None, digest.hexdigest()):
            raise InputError(f"the encoder {self.name} has other weights than those this model was trained with")
        device = ("cuda" if torch.cuda.is_available() else "cpu") if self._device == "auto" else self._device
        return tokenizer, model.to(device), digest.hexdigest()

    @cached_property
    def checksum(self) -> str:
        return self._pinned or self._parts[2]

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """Vectors for every piece of every text, from the cache where it has them."""
        found = self._cached(set(texts))
        if missing := sorted(set(texts) - found.keys()):
            fresh = dict(zip(missing, self._run(missing), strict=True))
            self._store(fresh)
            found |= fresh
        return [found[text] for text in texts]

    def _run(self, texts: list[str]) -> list[Encoding]:
        """Long texts go through in windows. A batch holds windows of one length, so nothing is padded."""
        import torch

        tokenizer, model, _ = self._parts
        window = min(tokenizer.model_max_length, model.config.max_position_embeddings - 2, 512) - 2
        pieces = tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True)
        first, *_, last = tokenizer("a")["input_ids"]
        states = [np.empty((len(ids), 2, model.config.hidden_size), np.float16) for ids in pieces["input_ids"]]
        by_length = defaultdict(list)
        for ids, out in zip(pieces["input_ids"], states, strict=True):
            for start in range(0, len(ids), window):
                part = slice(start, start + window)
                by_length[len(ids[part])].append(([first, *ids[part], last], out[part]))
        for length, windows in by_length.items():
            size = max(1, _BATCH_PIECES // length)
            for start in range(0, len(windows), size):
                inputs, outs = zip(*windows[start : start + size], strict=True)
                with torch.inference_mode():
                    layers = model(torch.tensor(inputs, device=model.device), output_hidden_states=True).hidden_states
                kept = torch.stack([layers[2 * (len(layers) - 1) // 3], layers[-1]], dim=2)[:, 1:-1].half().cpu()
                for out, vectors in zip(outs, kept.numpy(), strict=True):
                    out[:] = vectors
        spans = [np.array(offsets, np.int32).reshape(-1, 2) for offsets in pieces["offset_mapping"]]
        return [Encoding(*pair) for pair in zip(spans, states, strict=True)]

    def _connect(self, folder: Path) -> sqlite3.Connection:
        folder.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(folder / f"{self.checksum}-{_VERSION}.sqlite", timeout=600)
        database.execute("create table if not exists vectors (text primary key, width, spans, states, crc)")
        return database

    def _cached(self, texts: set[str]) -> dict[str, Encoding]:
        found: dict[str, Encoding] = {}
        if self._cache is None:
            return found
        with closing(self._connect(self._cache)) as database:
            for text in texts:
                query = database.execute("select width, spans, states, crc from vectors where text = ?", [text])
                for width, spans, states, crc in query:
                    if zlib.crc32(spans + states) == crc:  # a damaged entry is encoded again
                        vectors = np.frombuffer(states, np.float16).reshape(-1, 2, width)
                        found[text] = Encoding(np.frombuffer(spans, np.int32).reshape(-1, 2), vectors)
        return found

    def _store(self, encodings: dict[str, Encoding]) -> None:
        if self._cache is None:
            return
        with closing(self._connect(self._cache)) as database, database:
            for text, encoding in encodings.items():
                spans, states = encoding.spans.tobytes(), encoding.states.tobytes()
                row = [text, encoding.states.shape[2], spans, states, zlib.crc32(spans + states)]
                database.execute("insert or replace into vectors values (?, ?, ?, ?, ?)", row)
