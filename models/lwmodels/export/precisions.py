"""One kind of Graph for each provider."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from lwagent.inference.card import INPUT
from lwmodels.export.affine import Affine, Filter, Weights, pointwise
from lwmodels.export.graph import RUNTIME_DOMAIN, Graph, Operand, Value

Range = tuple[float, float]
Grid = tuple[Weights, NDArray[np.uint8]]
"""Step and zero point."""

# Seven bits: x86 without VNNI sums pairs of products in 16 bits, which full weights overflow.
LARGEST_WEIGHT = 63
SMALLEST_STEP = 1e-9
# A product with one step for all its columns is faster. It may cost the usual column one bit.
SHARED_STEP_RATIO = 2


class HalfGraph(Graph):
    """For CUDA, which has no INT8 kernels for these layers."""

    dtype = np.float16

    def input(self) -> Value:
        return self.op("Cast", INPUT, to=TensorProto.FLOAT16)

    def output(self, value: Value, name: str) -> None:
        super().output(self.op("Cast", value, to=TensorProto.FLOAT), name)


class _CalibratedGraph(Graph):
    def __init__(self, ranges: Sequence[Sequence[Range]], exact_share: float = 0) -> None:
        """`ranges` follows the `quantizable` of a float graph of the same network.

        The first `exact_share` of those layers stay in floating point.
        """
        super().__init__()
        self._ranges, self._exact_share = ranges, exact_share

    @property
    def _next_is_exact(self) -> bool:
        return len(self.quantizable) < self._exact_share * len(self._ranges)

    def _next_ranges(self) -> Sequence[Range]:
        """Counts the layer, as a float one counts itself."""
        self.quantizable.append(())
        return self._ranges[len(self.quantizable) - 1]


class TensorRtGraph(_CalibratedGraph):
    """Pairs of QuantizeLinear and DequantizeLinear, signed and without zero points."""

    def dense(self, tokens: Value, layer: Affine) -> Value:
        if self._next_is_exact:
            return super().dense(tokens, layer)
        product = self.op("MatMul", self._rounded(tokens), self._weights(layer.weight, axis=1))
        return self._biased(product, layer.bias)

    def convolution(self, tokens: Value, layer: Filter) -> Value:
        if self._next_is_exact:
            return super().convolution(tokens, layer)
        return self._filter(self._rounded(tokens), layer, self._weights(layer.kernel, axis=0))

    def _rounded(self, tokens: Value) -> Value:
        step = max(*map(abs, self._next_ranges()[0]), SMALLEST_STEP) / 127
        grid = np.array(step), np.array(0, np.int8)
        return self.op("DequantizeLinear", self.op("QuantizeLinear", tokens, *grid), *grid)

    def _weights(self, weight: Weights, axis: int) -> Value:
        # TensorRT wants the weights in floating point, and rounds them itself.
        _, steps = _quantized(weight, axis)
        grid = steps, np.zeros(len(steps), np.int8)
        rounded = self.op("QuantizeLinear", weight, *grid, axis=axis)
        return self.op("DequantizeLinear", rounded, *grid, axis=axis)


class CpuGraph(_CalibratedGraph):
    """ONNX Runtime's own fused operators.

    The grids are fixed at export, so a window's answer does not depend on the rest of its batch.
    """

    def gelu(self, value: Value) -> Value:
        return self.op("Gelu", value, domain=RUNTIME_DOMAIN)

    def standardise(self, tokens: Value, count: int, size: int) -> Value:
        # The same sums as LayerNormalization, in a faster kernel.
        return self.op("InstanceNormalization", tokens, np.ones(count), np.zeros(count))

    def token_scores(self, tokens: Value, weight: Weights) -> Value:
        return self.op("FusedMatMul", weight.T, tokens, transB=1, domain=RUNTIME_DOMAIN)

    def dense(self, tokens: Value, layer: Affine) -> Value:
        if self._next_is_exact:
            return super().dense(tokens, layer)
        (grid,) = self._next_grids()
        return self._dense(self.op("QuantizeLinear", tokens, *grid), grid, layer)

    def convolution(self, tokens: Value, layer: Filter) -> Value:
        if self._next_is_exact:
            return super().convolution(tokens, layer)
        before, after = self._next_grids()
        return self.op("DequantizeLinear", self._convolve(tokens, layer, before, after), *after)

    def gate(self, token: Value, layer: Affine) -> Value:
        """It ends on the grid that `gated` starts with, so ONNX Runtime skips the way between."""
        if self._next_is_exact:
            return super().gate(token, layer)
        (before,), (after,) = self._next_grids(), self._next_grids()
        rounded = self._convolve(token, pointwise(layer), before, after)
        return self.op("DequantizeLinear", rounded, *after)

    def gated(self, tokens: Value, first: Filter, gate: Value, second: Affine) -> Value:
        """In 8 bits all the way through."""
        if self._next_is_exact:
            return super().gated(tokens, first, gate, second)
        before, after = self._next_grids()
        (gate_grid,), (product_grid,) = self._next_grids(), self._next_grids()
        product = self.op(
            "QLinearMul",
            *(self.op("QuantizeLinear", gate, *gate_grid), *gate_grid),
            *(self._convolve(tokens, first, before, after), *after),
            *product_grid,
            domain=RUNTIME_DOMAIN,
        )
        return self._dense(product, product_grid, second)

    def _dense(self, rounded: Value, grid: Grid, layer: Affine) -> Value:
        (weight, weight_steps), (step, zero) = _quantized_alike(layer.weight), grid
        bias: tuple[Operand, ...] = ("", layer.bias) if layer.bias.any() else ()
        operands = rounded, weight, step, weight_steps, zero, *bias
        return self.op("MatMulIntegerToFloat", *operands, domain=RUNTIME_DOMAIN)

    def _convolve(self, tokens: Value, layer: Filter, before: Grid, after: Grid) -> Value:
        """A rectified result has a grid that starts at 0, so rounding to it is the ReLU."""
        weight, weight_steps = _quantized(layer.kernel, axis=0)
        bias = np.round(layer.bias / (before[0] * weight_steps)).clip(-(2**30), 2**30)
        return self.op(
            "QLinearConv",
            *(self.op("QuantizeLinear", tokens, *before), *before),
            *(weight, weight_steps, np.array(0, np.int8)),
            *after,
            *([bias.astype(np.int32)] if bias.any() else []),
            **layer.geometry,
            channels_last=1,
            domain=RUNTIME_DOMAIN,
        )

    def _next_grids(self) -> list[Grid]:
        return [_unsigned_grid(min(low, 0), max(high, 0)) for low, high in self._next_ranges()]


def _unsigned_grid(lowest: float, highest: float) -> Grid:
    step = max(highest - lowest, SMALLEST_STEP) / 255
    return np.array(step), np.array(round(-lowest / step), np.uint8)


def _quantized(weight: Weights, axis: int) -> tuple[NDArray[np.int8], Weights]:
    """Whole numbers, and a step for each output channel, which lie along `axis`."""
    others = tuple(other for other in range(weight.ndim) if other != axis)
    steps = np.maximum(abs(weight).max(others, keepdims=True), SMALLEST_STEP) / LARGEST_WEIGHT
    return np.round(weight / steps).astype(np.int8), steps.ravel()


def _quantized_alike(weight: Weights) -> tuple[NDArray[np.int8], Weights]:
    """With one step for all columns, if they are of much the same size."""
    whole, steps = _quantized(weight, axis=1)
    if steps.max() > SHARED_STEP_RATIO * np.median(steps):
        return whole, steps
    return np.round(weight / steps.max()).astype(np.int8), np.array(steps.max())
