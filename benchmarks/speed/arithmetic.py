"""The least time in which this core could do a graph's multiplications."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx.helper import np_dtype_to_tensor_dtype

from benchmarks.speed.contest import Call, seconds
from benchmarks.speed.rows import Options
from lwagent.inference.card import INPUT
from lwagent.inference.plain import cpu_session
from lwmodels.export.graph import Graph

SIZE = 1024
INT8, FLOAT32 = "INT8", "FP32"


def peak_rates(options: Options) -> dict[str, float]:
    """Multiply-accumulates a second in one large matrix product, by precision."""
    floats = np.ones((SIZE, SIZE), np.float32)
    products = {
        INT8: _product("MatMulInteger", floats.astype(np.uint8), np.int8, np.int32),
        FLOAT32: _product("MatMul", floats, np.float32, np.float32),
    }
    return {precision: SIZE**3 / time for precision, time in seconds(options, products).items()}


def _product(operator: str, inputs: NDArray, weights: DTypeLike, result: DTypeLike) -> Call:
    """In ONNX Runtime: a BLAS may have no kernel for the core's widest vectors."""
    graph = Graph()
    model = graph.model([SIZE], {graph.op(operator, INPUT, inputs.astype(weights)): [SIZE]})
    for value, kind in ((model.graph.input[0], inputs.dtype), (model.graph.output[0], result)):
        value.type.tensor_type.elem_type = np_dtype_to_tensor_dtype(np.dtype(kind))
    return partial(cpu_session(model.SerializeToString()).run, None, {INPUT: inputs})


def least_seconds(tensorrt_graph: bytes, rates: Mapping[str, float]) -> float:
    """For one window. This graph has the CPU graph's products, in operators of known shape."""
    graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(tensorrt_graph)).graph
    shapes = {constant.name: list(constant.dims) for constant in graph.initializer} | {
        value.name: [axis.dim_value or 1 for axis in value.type.tensor_type.shape.dim]
        for value in (*graph.input, *graph.value_info, *graph.output)
    }
    rounded = {node.output[0] for node in graph.node if node.op_type == "DequantizeLinear"}
    least = 0.0
    for node in (node for node in graph.node if node.op_type in ("Conv", "MatMul")):
        first, second = (shapes[name] for name in node.input[:2])
        terms = first[-1] if node.op_type == "MatMul" else math.prod(second[1:])
        rate = rates[INT8 if node.input[1] in rounded else FLOAT32]
        least += math.prod(shapes[node.output[0]]) * terms / rate
    return least
