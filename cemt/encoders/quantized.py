"""A BERT encoder in 8 bits, on ONNX Runtime: several times as fast on a CPU."""

import json
import logging
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnxruntime
import torch
import xxhash
from safetensors import safe_open
from tokenizers import Regex, Tokenizer, pre_tokenizers
from torch import Tensor
from torch.nn.functional import layer_norm, linear, pad

from cemt.cache import cache_entry
from cemt.encoders.collator import Collator, PieceIds
from cemt.encoders.encoder import Encoder, HiddenStates
from cemt.errors import InputError
from cemt.files import output

logger = logging.getLogger(__name__)

_PADDED_TO = 4  # a multiple of so many pieces
_PIECES_A_THREAD = 256  # at once; more would not fit the processor's cache


class QuantizedEncoder(Encoder):
    """The runtime int8. The table of embeddings stays on disk, and only the rows in use are read."""

    runtime = "int8"

    @cached_property
    def config(self) -> Any:
        with self.files.reading():
            return SimpleNamespace(**json.loads((self.files.folder / "config.json").read_bytes()))

    @cached_property
    def collator(self) -> Collator:
        """From tokenizer.json as it stands, as transformers is slow to import.

        WordPiece makes one unknown piece of a long run without spaces, as Thai has them, so such runs are split.
        """
        with self.files.reading():
            longest = json.loads((self.files.folder / "tokenizer_config.json").read_bytes()).get("model_max_length")
            tokenizer = Tokenizer.from_buffer((self.files.folder / "tokenizer.json").read_bytes())
        if longest_word := getattr(tokenizer.model, "max_input_chars_per_word", None):
            split = pre_tokenizers.Split(Regex(f".{{1,{longest_word}}}"), "isolated")
            tokenizer.pre_tokenizer = pre_tokenizers.Sequence([tokenizer.pre_tokenizer, split])
        return Collator(tokenizer, getattr(self.config, "max_position_embeddings", None), longest)

    @cached_property
    def _weights(self) -> dict[str, Tensor]:
        """The weights, memory-mapped from their file."""
        files, config, path = self.files, vars(self.config), self.files.folder / "model.safetensors"
        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu") or not path.is_file():
            raise InputError(
                f"the runtime int8 needs a BERT encoder in one model.safetensors, which {files.name} is not;"
                " set features.encoder_runtime=float32"
            )
        files.verify()
        with files.reading():
            stored = safe_open(path, "pt")
            return {_modern(name): stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118

    def _weight(self, name: str) -> Tensor:
        return self._weights[name].float()

    @cached_property
    def _session(self) -> Any:
        signed = signed_is_exact()
        name = f"{self.identity} {signed}"
        return _cached_session(name, lambda: _graphs().BertGraph(self._weight, self.config, signed).build(self.layers))

    def forward(self, inputs: PieceIds) -> HiddenStates:
        """A row's padding depends on its own length alone: other padding would change a rounding here and there."""
        ids, mask, types, _ = inputs.to("cpu")
        lengths = mask.sum(1)
        sizes = -(-lengths // _PADDED_TO) * _PADDED_TO
        embedded = pad(self._embed(ids, types), (0, 0, 0, _PADDED_TO))
        states = torch.zeros(*embedded.shape[:2], len(self.layers), self.width)
        for size in sizes.unique().tolist():
            at_once = max(1, _PIECES_A_THREAD * torch.get_num_threads() // size)
            for rows in torch.where(sizes == size)[0].split(at_once):
                given = {"embedded": embedded[rows, :size].numpy(), "lengths": lengths[rows].int().numpy()}
                states[rows, :size] = torch.from_numpy(np.stack(self._session.run(None, given), axis=2))
        states, pooled = states[:, : ids.shape[1]].to(inputs.ids.device), None
        if "pooler.dense.weight" in self._weights:
            pooler = (self._weight(f"pooler.dense.{kind}").to(states.device) for kind in ("weight", "bias"))
            pooled = linear(states[:, 0, -1], *pooler).tanh()
        return HiddenStates(states, pooled)

    def _embed(self, ids: Tensor, types: Tensor) -> Tensor:
        rows = {"word": ids, "position": torch.arange(ids.shape[1]), "token_type": types}
        total = sum(self._weights[f"embeddings.{kind}_embeddings.weight"][at].float() for kind, at in rows.items())
        gain, shift = (self._weight(f"embeddings.LayerNorm.{kind}") for kind in ("weight", "bias"))
        return layer_norm(torch.as_tensor(total), [self.width], gain, shift, self.config.layer_norm_eps)


def _modern(name: str) -> str:
    """Checkpoints with a head prefix the encoder's weights, and early ones name a layer norm's as TensorFlow does."""
    return name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")


def signed_is_exact() -> bool:
    """Signed weights are faster, but on x86 processors without VNNI their products overflow 16 bits."""
    session = _cached_session("probe", lambda: _graphs().probe())
    return bool((session.run(None, {"x": np.full((8, 64), 255, np.uint8)})[0] == 64 * 255 * 127).all())


def _graphs() -> Any:
    """onnx is slow to import, and a graph in the cache does without it."""
    from cemt.encoders import bert_graph

    return bert_graph


def _cached_session(name: str, build: Callable[[], bytes]) -> Any:
    """A session on the graph that `build` makes. The cache saves two seconds at each start."""
    try:
        path = cache_entry("encoders", xxhash.xxh3_128_hexdigest(name.encode()))
        if not path.exists():
            with output(path) as file:
                file.write(build())
    except (OSError, InputError) as error:  # the latter for a cache of another user's
        logger.warning(f"the 8-bit encoder cannot be kept, so each run starts slowly: {error}")
        return _session(build())
    try:
        return _session(path)
    except Exception:  # ONNX Runtime's errors share no base class
        raise InputError(f"the 8-bit encoder {path} is damaged; delete it, and it is made again") from None


def _session(model: bytes | Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # its fusions are slower
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores between runs
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
