"""BERT's layers as an ONNX graph whose linear maps multiply 8-bit integers.

Plain quantisation ruins these encoders, as a few channels are outliers. So each row of an input is scaled by its own
peak, and the channels that a layer norm magnifies are first moved into the weights (SmoothQuant, Xiao et al. 2023).
Neither step needs sample text, and no row's result depends on another's.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, cat

_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_ZERO = np.uint8(128)


class BertGraph:
    """`weight` gives a parameter by its name. With `signed` the weights are int8, and else uint8; the results agree."""

    def __init__(self, weight: Callable[[str], Tensor], config: Any, signed: bool) -> None:
        self._weight, self._config, self._signed = weight, config, signed
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def build(self, layers: Sequence[int]) -> bytes:
        """A model from "embedded" [rows, N, width] and "lengths" [rows] to the states after each of `layers`."""
        states, norm = ["embedded"], "embeddings"
        for n in range(max(layers)):
            layer = f"encoder.layer.{n}"
            states.append(self._feed_forward(self._attention(states[-1], layer, norm), layer))
            norm = f"{layer}.output"
        shape = ["rows", "pieces", self._config.hidden_size]
        inputs = [
            helper.make_tensor_value_info("embedded", TensorProto.FLOAT, shape),
            helper.make_tensor_value_info("lengths", TensorProto.INT32, shape[:1]),
        ]
        outputs = [
            helper.make_tensor_value_info(self._op("Identity", states[n]), TensorProto.FLOAT, shape) for n in layers
        ]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=versions).SerializeToString()

    def _attention(self, x: str, layer: str, norm: str) -> str:
        names = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        weight, bias = (cat([self._weight(f"{name}.{kind}") for name in names]) for kind in ("weight", "bias"))
        joined, width = self._linear(*self._smoothed(x, weight, norm)), self._config.hidden_size
        parts = [self._op("Slice", joined, [n * width], [(n + 1) * width], [2]) for n in range(3)]
        heads = self._config.num_attention_heads
        attended = self._op("MultiHeadAttention", *parts, bias, "lengths", domain=_RUNTIME, num_heads=heads)
        return self._residual(attended, x, f"{layer}.attention.output")

    def _feed_forward(self, x: str, layer: str) -> str:
        weight, bias = (self._weight(f"{layer}.intermediate.dense.{kind}") for kind in ("weight", "bias"))
        wide = self._linear(*self._smoothed(x, weight, f"{layer}.attention.output"))
        return self._residual(self._op("BiasGelu", wide, bias, domain=_RUNTIME), x, f"{layer}.output")

    def _residual(self, x: str, skipped: str, name: str) -> str:
        total = self._op("Add", self._linear(x, self._weight(f"{name}.dense.weight")), skipped)
        total = self._op("Add", total, self._weight(f"{name}.dense.bias"))
        return self._op("LayerNormalization", total, *self._norm(name), epsilon=self._config.layer_norm_eps)

    def _norm(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")

    def _smoothed(self, x: str, weight: Tensor, norm: str) -> tuple[str, Tensor]:
        """x / s and W s, where s² is a channel's reach (3 deviations of the norm's output) over its largest weight."""
        gain, shift = self._norm(norm)
        scale = ((3 * gain.abs() + shift.abs()).clamp(min=1e-6) / weight.abs().amax(0).clamp(min=1e-6)).sqrt()
        return self._op("Mul", x, 1 / scale), weight * scale

    def _linear(self, x: str, weight: Tensor) -> str:
        op, weight_step = self._op, weight.abs().amax(1).clamp(min=1e-12) / 127
        rounded = (weight / weight_step[:, None]).round_().numpy().T
        integers, zero = (rounded.astype(np.int8), []) if self._signed else ((rounded + 128).astype(np.uint8), [_ZERO])
        peak = op("Max", op("ReduceMax", x, axes=[-1]), op("Neg", op("ReduceMin", x, axes=[-1])), np.float32(1e-12))
        step, one = op("Div", peak, np.float32(127)), np.float32(1)
        quantized = op("QuantizeLinear", op("Mul", x, op("Reciprocal", step)), one, _ZERO)
        product = op("MatMulIntegerToFloat", quantized, integers, one, weight_step, _ZERO, *zero, domain=_RUNTIME)
        return op("Mul", product, step)

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return the name of its output. An input is such a name, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"value{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return self._constants[-1].name


def probe() -> bytes:
    """A model that multiplies "x", [8, 64] in uint8, by signed weights that are all 127."""
    constants = [numpy_helper.from_array(np.full((64, 64), 127, np.int8), "weights")]
    node = helper.make_node("MatMulInteger", ["x", "weights"], ["y"])
    given = helper.make_tensor_value_info("x", TensorProto.UINT8, [8, 64])
    graph = helper.make_graph([node], "probe", [given], [helper.make_empty_tensor_value_info("y")], constants)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
