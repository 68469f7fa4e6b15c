"""The GPU graphs hold only what was looked up in the providers' own lists.

For CUDA that is docs/OperatorKernels.md in microsoft/onnxruntime, and for TensorRT
docs/operators.md in onnx/onnx-tensorrt. Look a new operator, type or opset up there, then add it.
"""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from lwagent.inference.card import CUDA_GRAPH, TENSORRT_GRAPH
from lwagent.inference.folder import DEMO_MODEL
from lwagent.inference.frontends import features
from lwagent.values.choices import FrontEnd, NetworkKind
from lwmodels.export.graphs import int8_graphs, rewrite
from lwmodels.export.precisions import HalfGraph
from lwmodels.networks.architecture import Architecture

CHECKED_OPSET = 17
ON_FLOATS = ("Add", "AveragePool", "Concat", "Conv", "Div", "Erf", "LayerNormalization")
ON_FLOATS += ("LeakyRelu", "MatMul", "Max", "Mul", "Relu", "Softmax", "Transpose")
WITH_INDICES = ("Gather", "Pad", "Reshape", "Slice")


def on(floats):
    plain = {(operator, floats) for operator in ON_FLOATS}
    return plain | {(operator, floats, "int64") for operator in WITH_INDICES}


# Each operator, and the types among its inputs and outputs.
CHECKED = {
    CUDA_GRAPH: on("float16") | {("Cast", "float16", "float32")},
    TENSORRT_GRAPH: on("float32")
    | {(operator, "float32", "int8") for operator in ("QuantizeLinear", "DequantizeLinear")},
}
NETWORKS = [
    (kind, frontend)
    for kind in NetworkKind
    for frontend in FrontEnd
    if (kind, frontend) != (NetworkKind.MSCNN_LCA, FrontEnd.SPECTRA)
]


@pytest.fixture(scope="module", params=[*NETWORKS, "shipped"], ids=str)
def graphs(request):
    if request.param == "shipped":
        return {name: (DEMO_MODEL / name).read_bytes() for name in CHECKED}
    kind, frontend = request.param
    windows = np.random.default_rng(0).random((2, 2, 1024), np.float32)
    network = Architecture(kind, frontend, 8, 2, 1024, 4).build().eval()
    inputs = features(frontend, windows)
    half = rewrite(network, HalfGraph(), inputs.shape[1:]).SerializeToString()
    return int8_graphs(network, inputs) | {CUDA_GRAPH: half}


@pytest.mark.parametrize("name", CHECKED)
def test_every_operator_has_a_gpu_kernel_for_its_types(graphs, name):
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(graphs[name]), strict_mode=True)
    assert [(one.domain, one.version) for one in model.opset_import] == [("", CHECKED_OPSET)]
    graph = model.graph
    values = *graph.input, *graph.value_info, *graph.output
    types = {value.name: value.type.tensor_type.elem_type for value in values}
    types |= {constant.name: constant.data_type for constant in graph.initializer}

    def signature(node):
        found = {types[value] for value in (*node.input, *node.output)}
        return node.op_type, *sorted(onnx.helper.tensor_dtype_to_np_dtype(t).name for t in found)

    assert set(map(signature, graph.node)) - CHECKED[name] == set()
    # Whole numbers that a node computes are shapes, which ONNX Runtime works out on the CPU.
    assert onnx.TensorProto.INT64 not in {types[node.output[0]] for node in graph.node}


def test_tensorrts_restrictions_are_kept(graphs):
    graph = onnx.load_from_string(graphs[TENSORRT_GRAPH]).graph
    constants = {one.name: numpy_helper.to_array(one) for one in graph.initializer}
    for node in graph.node:
        attributes = {one.name: one for one in node.attribute}
        assert len(node.output) == 1
        if node.op_type == "AveragePool":
            assert len(attributes["kernel_shape"].ints) in (2, 3)
            assert "dilations" not in attributes
        if node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            assert not constants[node.input[2]].any()
